package browser

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/model"
)

const testToken = "open-sesame-for-the-test"

func (b *tab) cookie(name string) *http.Cookie {
	b.t.Helper()
	all, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
	require.NoError(b.t, err)
	i := slices.IndexFunc(all.Cookies, func(cookie *network.Cookie) bool { return cookie.Name == name })
	require.GreaterOrEqual(b.t, i, 0, "there is no cookie %s", name)
	return &http.Cookie{Name: name, Value: all.Cookies[i].Value}
}

// reloadedBy waits until cause has made the page load again.
func (b *tab) reloadedBy(cause func()) {
	b.t.Helper()
	loads := chromedp.Events(b.ctx, page.LoadEventFired)
	cause()
	for _, err := range loads {
		require.NoError(b.t, err)
		return
	}
}

func token(chromium context.Context, t *testing.T) {
	c := startCluster(t, "--local", "--token", testToken)
	b := openTab(chromium, t, c.url())
	b.expectComplaint("status of 401|net::ERR_")

	b.awaitFocus("#token")
	b.press("guess" + kb.Enter)
	b.awaitText("#token-error", "The token is wrong")
	b.press(kb.Escape + testToken + kb.Enter)
	b.awaitText("#connection", "Live")

	b.click("#try-letters")
	b.awaitText("#job-state", "finished")
	trained, err := model.Load(b.download("#job-download"))
	require.NoError(t, err)
	require.Len(t, trained.Labels(), 26)

	// The session outlasts a restart. A Sign out that falls into the gap says that it failed.
	c.coordinator.Kill()
	b.click("#sign-out")
	b.awaitText("#sign-out-error", "you may still be signed in")
	b.awaitText("#connection", "Reconnecting")
	c.restart()
	b.awaitText("#connection", "Live")
	require.True(t, b.shows("#sign-out-error"))
	b.snapshot("sign-out")

	cookie := b.cookie("gaggle-" + c.httpPort)
	withCookie := func(method, route string) int {
		request, err := http.NewRequestWithContext(t.Context(), method, c.url()+route, nil)
		require.NoError(t, err)
		request.AddCookie(cookie)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}

	// The session ends elsewhere, and this window hears of it from the server alone.
	b.reloadedBy(func() { require.Equal(t, http.StatusNoContent, withCookie(http.MethodPost, "api/logout")) })
	b.awaitFocus("#token")
	require.Zero(t, b.count("#queue li"))
	b.press(testToken + kb.Enter)
	b.awaitText("#job-state", "finished")

	cookie = b.cookie(cookie.Name)
	require.Equal(t, http.StatusOK, withCookie(http.MethodGet, "api/jobs"))
	other := openTab(chromium, t, c.url())
	other.expectComplaint("status of 401")
	other.awaitText("#job-state", "finished")
	b.run(fmt.Sprintf(setHidden, true))
	b.reloadedBy(func() { other.reloadedBy(func() { other.click("#sign-out") }) })
	other.awaitFocus("#token")
	require.Zero(t, b.count("#queue li")+other.count("#queue li"))
	require.Equal(t, http.StatusUnauthorized, withCookie(http.MethodGet, "api/jobs"))
}

// proxy serves the cluster under /gaggle/, takes small bodies only, and returns the page's address.
func (c *cluster) proxy() string {
	target, err := url.Parse(c.url())
	require.NoError(c.t, err)
	forward := http.StripPrefix("/gaggle", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.SetXForwarded()
		},
		ErrorLog: log.New(io.Discard, "", 0),
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > 1000 {
			http.Error(w, "<html>too large</html>", http.StatusRequestEntityTooLarge)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	c.t.Cleanup(server.Close)
	return server.URL + "/gaggle/"
}

func behindAProxy(chromium context.Context, t *testing.T) {
	c := startCluster(t)
	b := openTab(chromium, t, c.proxy())
	b.expectComplaint("status of (413|502)|net::ERR_")
	b.awaitText("#connection", "Live")
	for i, route := range []string{"jobs", "sweeps"} {
		const follow = `fetch("api/%s", {method: "POST", body: "{}"}).then(r => fetch(new URL(r.headers.get("Location"), r.url))).then(r => r.json()).then(job => job.id)`
		require.Equal(t, strconv.Itoa(i+1), evaluate[string](b, fmt.Sprintf(follow, route)))
	}
	b.awaitText("#queue-summary", "2 jobs")

	b.chooseFile("large.csv", sides())
	b.awaitText("#file-data-problem", "A proxy refused the request as too large")

	// The proxy answers for a coordinator that is away. No report of that outlasts its return.
	c.coordinator.Kill()
	b.awaitText("#connection", "Reconnecting")
	b.chooseFile("small.csv", "a,b\n1,2\n")
	b.awaitText("#file-data-problem", "did not answer")
	b.click("#job-cancel")
	b.click("#confirm-yes")
	b.awaitText("#job-error", "did not answer")
	c.restart()
	b.awaitText("#connection", "Live")
	require.NotContains(t, b.text("body"), "did not answer")
	require.Zero(t, b.count("[aria-invalid]"))
}
