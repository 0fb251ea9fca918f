package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func request(method, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler().ServeHTTP(answer, httptest.NewRequest(method, target, nil))
	return answer
}

func TestFilesComeWithTheTypesThatBrowsersRequire(t *testing.T) {
	for target, want := range map[string]string{
		"/":                          "text/html; charset=utf-8",
		"/js/main.js":                "text/javascript; charset=utf-8",
		"/css/theme.css":             "text/css; charset=utf-8",
		"/icon.svg":                  "image/svg+xml",
		"/third_party/uplot/LICENSE": "text/plain; charset=utf-8",
	} {
		answer := request(http.MethodGet, target)
		require.Equal(t, http.StatusOK, answer.Code, target)
		require.Equal(t, want, answer.Header().Get("Content-Type"), target)
		require.NotEmpty(t, answer.Body.Bytes(), target)
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, target := range []string{"/missing", "/js", "/js/", "/../dashboard.go", "//index.html"} {
		require.Equal(t, http.StatusNotFound, request(http.MethodGet, target).Code, target)
	}
	answer := request(http.MethodPost, "/")
	require.Equal(t, http.StatusMethodNotAllowed, answer.Code)
	require.Equal(t, "GET, HEAD", answer.Header().Get("Allow"))
}

// The browser tests show that users' text stays text where they look. This covers everywhere else.
func TestNoFileParsesMarkupOrNamesAnotherSite(t *testing.T) {
	parsesMarkup := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|setHTML|document\.write|DOMParser|createContextualFragment`)
	loadsFromElsewhere := regexp.MustCompile(`(src=|href=|url\(|from "|import\(|fetch\()["']?(https?:)?//`)
	require.NoError(t, fs.WalkDir(files, "page", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) == ".md" {
			return err
		}
		content, err := files.ReadFile(name)
		require.Empty(t, string(parsesMarkup.Find(content)), name)
		require.Empty(t, string(loadsFromElsewhere.Find(content)), name)
		return err
	}))
}
