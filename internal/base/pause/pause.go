// Package pause sleeps for as long as a context allows.
package pause

import (
	"context"
	"time"
)

// For returns nil after d, or ctx's error if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
