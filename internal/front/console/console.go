// Package console shows progress and notices to a person: a bar on a terminal,
// plain lines anywhere else.
package console

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/gaggle/gaggle/internal/data/text"
	"golang.org/x/term"
)

// A Console keeps notices and the bar from overwriting each other. It is safe for concurrent use.
type Console struct {
	mu       sync.Mutex
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
}

// New writes to out, which is normally standard error.
func New(out io.Writer) *Console {
	file, ok := out.(*os.File)
	return &Console{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

// Progress says that done of total steps are finished, in the words of text.
func (c *Console) Progress(done, total int, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.terminal || total == 0 {
		fmt.Fprintln(c.out, text)
		return
	}
	if c.bar == nil || c.bar.IsFinished() {
		c.clear()
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.out), progressbar.OptionSetWidth(24),
			progressbar.OptionThrottle(50*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetPredictTime(true))
	}
	c.bar.Describe(text)
	if c.bar.GetMax() != total {
		c.bar.ChangeMax(total) // A new bar would forget the pace, from which it tells the time left.
	}
	_ = c.bar.Set(done) // A console that cannot be written to must not stop the work.
}

// Say prints a line of its own.
func (c *Console) Say(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear()
	fmt.Fprintln(c.out, Printable(line))
}

// Printable shows control characters as "?", so that users' text cannot command a terminal.
func Printable(line string) string { return text.Printable(line) }

// Close takes the bar off the screen.
func (c *Console) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clear()
}

func (c *Console) clear() {
	if c.bar != nil {
		_ = c.bar.Clear()
	}
}

// Log returns a logger whose records become plain sentences.
func (c *Console) Log() *slog.Logger { return slog.New(handler{console: c}) }

type handler struct {
	console *Console
	attrs   []slog.Attr
}

func (handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.console, slices.Concat(h.attrs, attrs)}
}

func (h handler) WithGroup(string) slog.Handler { return h }

func (h handler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	if record.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	var details []string
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		details = append(details, attr.Key+": "+attr.Value.String())
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	h.console.Say(line)
	return nil
}
