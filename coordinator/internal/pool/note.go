package pool

import (
	"context"
	"log/slog"
)

// A note is a log line held back until the lock is released: a log that blocks,
// or that asks the pool for its nodes, must not stop the scheduler.
type note struct {
	log   *slog.Logger
	level slog.Level
	text  string
	attrs []slog.Attr
}

func (n note) write() { n.log.LogAttrs(context.Background(), n.level, n.text, n.attrs...) }

// warnJob leaves the warning to the goroutine in Exchange, so that it is written
// before Exchange returns.
func (p *Pool) warnJob(j *Job, text string) {
	if j.exchange == nil {
		p.notes = append(p.notes, note{log: j.log, level: slog.LevelWarn, text: text})
		return
	}
	j.exchange.warnings = append(j.exchange.warnings, text)
	j.exchange.wake()
}

func (p *Pool) logHealth(n *node, cause error) {
	line := note{p.log, slog.LevelInfo, "node is back", []slog.Attr{slog.String("node", n.name)}}
	if cause != nil {
		line.level, line.text = slog.LevelWarn, "node is down"
		line.attrs = append(line.attrs, slog.String("cause", cause.Error()))
		p.noteSilence(n, cause)
	}
	p.notes = append(p.notes, line)
}
