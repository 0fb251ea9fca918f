package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/param"
)

const maxJSONBytes = 64 << 10

// readJSON takes any Content-Type, as curl -d needs; guard keeps other sites' forms out.
func readJSON[T any](w http.ResponseWriter, r *http.Request, value *T) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxJSONBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return httpserver.Refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes; send a table to /api/uploads", maxJSONBytes)
	}
	if err != nil {
		return httpserver.Refuse(http.StatusBadRequest, "the body did not arrive: %v", err)
	}
	// Windows tools save a byte-order mark.
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); !bytes.HasPrefix(body, []byte("{")) {
		return httpserver.Refuse(http.StatusBadRequest, "the body must be one JSON object")
	}
	err = json.Unmarshal(body, value)
	if _, named := errors.AsType[*param.Error](err); err != nil && !named {
		return httpserver.Refuse(http.StatusBadRequest, "the body must be one JSON object: %v", err)
	}
	return err
}

// count reads a query parameter that is a whole number, or gives fallback without it.
func count(r *http.Request, name string, fallback int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, &param.Error{Name: name, Cause: fmt.Sprintf("must be a whole number of 0 or more, not %.40q", text)}
	}
	return n, nil
}
