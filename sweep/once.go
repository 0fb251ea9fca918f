package sweep

import (
	"context"
	"log/slog"
	"sync"
)

// onceHandler passes each message on once, since every trial repeats what there
// is to say about the data and the nodes.
type onceHandler struct {
	slog.Handler
	said *sync.Map
}

func newOnceHandler(next slog.Handler) onceHandler { return onceHandler{next, new(sync.Map)} }

func (h onceHandler) Handle(ctx context.Context, record slog.Record) error {
	if _, repeated := h.said.LoadOrStore(record.Message, true); repeated {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h onceHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return onceHandler{h.Handler.WithAttrs(attrs), h.said}
}

func (h onceHandler) WithGroup(name string) slog.Handler {
	return onceHandler{h.Handler.WithGroup(name), h.said}
}
