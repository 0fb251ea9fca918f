// Package dashboard holds the coordinator's web page.
//
// The page is plain ES modules and style sheets, served as they are written. It
// loads nothing from elsewhere and has no inline script or style, so it works under
// a content security policy of 'self'. All that it shows comes from the HTTP API,
// which it expects at api/ beside itself.
package dashboard

import (
	"bytes"
	"cmp"
	"embed"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed page
var files embed.FS

// Handler serves the page at "/", and its files below that.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	content, err := files.ReadFile("page/" + name)
	switch {
	case err != nil:
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the dashboard's files can only be read; the API is under /api/", http.StatusMethodNotAllowed)
	default:
		w.Header().Set("Content-Type", contentType(name))
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

// contentType does not ask package mime, which follows the machine's own tables:
// a browser refuses a module or a style sheet that comes with another type.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}
