package web_test

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/jobs"
	"github.com/gaggle/gaggle/web"
)

func TestAPortAloneMeansLoopback(t *testing.T) {
	for text, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "0.0.0.0:80": "0.0.0.0:80", "[::1]:0": "[::1]:0", "[::]:1": "[::]:1",
	} {
		address, err := web.ParseAddress(text)
		require.NoError(t, err)
		assert.Equal(t, want, address.String())
	}
	for _, text := range []string{"", "localhost", "70000", ":http", "::1", "http://127.0.0.1:80"} {
		_, err := web.ParseAddress(text)
		assert.Error(t, err, text)
	}
	_, err := web.Listen(web.Config{Address: netip.MustParseAddrPort("0.0.0.0:0")})
	assert.ErrorContains(t, err, "needs a token")
}

func TestOtherSitesPagesAreRefused(t *testing.T) {
	s := serve(t, web.Config{}, jobs.Config{})
	for headers, allowed := range map[string]bool{
		"Origin: " + s.url:                                    true,
		"Host: localhost:9999":                                true, // through an ssh tunnel
		"Host: [::1]:8080":                                    true,
		"Sec-Fetch-Site: none":                                true,
		"Origin: https://a.example":                           false,
		"Origin: http://127.0.0.1:1":                          false,
		"Origin: null":                                        false,
		"Sec-Fetch-Site: same-site":                           false,
		"Sec-Fetch-Site: cross-site|Sec-Fetch-Dest: document": false,
		"Host: localhost.a.example":                           false,
		// A site that has pointed its name at 127.0.0.1, and a proxy that rewrites Host.
		"Host: a.example|Origin: http://a.example|Sec-Fetch-Site: same-origin": false,
		"Origin: https://a.example|Sec-Fetch-Site: same-origin":                true,
	} {
		for _, route := range []string{"GET /api/jobs", "POST /api/nodes/shutdown"} {
			answer := s.ask(route, "", strings.Split(headers, "|")...)
			assert.Equal(t, map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[allowed], answer.status, "%s with %s", route, headers)
			assert.Equal(t, "nosniff", answer.header.Get("X-Content-Type-Options"))
			assert.Contains(t, answer.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		}
	}
	link := s.ask("GET /", "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document")
	assert.Equal(t, http.StatusOK, link.status)
}

func TestATokenGuardsEveryRoute(t *testing.T) {
	s := serve(t, web.Config{Token: "sesame"}, jobs.Config{})
	for _, route := range []string{
		"GET /api/jobs", "POST /api/jobs", "GET /api/jobs/1", "DELETE /api/jobs/1", "POST /api/jobs/1/cancel", "GET /api/jobs/1/model",
		"POST /api/uploads", "POST /api/columns", "GET /api/schema", "GET /api/nodes", "POST /api/nodes/shutdown", "GET /api/timeline", "GET /api/events",
		"POST /api/sweeps", "GET /api/sweeps/1/trials", "GET /api/server", "GET /metrics", "GET /api/other",
		"POST /api/jobs/1/predict", "GET /api/jobs/1/report", "POST /api/inspect", "GET /api/sites",
	} {
		assert.Equal(t, http.StatusUnauthorized, s.ask(route, "{}").status, route)
		assert.Equal(t, http.StatusUnauthorized, s.ask(route, "{}", "Authorization: Bearer sesam").status, route)
	}
	assert.Equal(t, "ok\n", s.ask("GET /healthz", "").body)
	assert.Contains(t, s.ask("GET /api/server", "", "Authorization: bearer sesame").body, `"token":true`)

	assert.Equal(t, http.StatusUnauthorized, s.ask("POST /api/login", `{"token": ""}`).status)
	cookie, err := http.ParseSetCookie(s.ask("POST /api/login", `{"token": "sesame"}`).header.Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly && cookie.SameSite == http.SameSiteStrictMode)
	assert.NotContains(t, cookie.Value, "sesame")
	assert.Equal(t, http.StatusOK, s.ask("GET /api/jobs", "", "Cookie: "+cookie.Name+"="+cookie.Value).status)
	assert.Equal(t, http.StatusUnauthorized, s.ask("GET /api/jobs", "", "Cookie: "+cookie.Name+"=sesame").status)
	assert.Contains(t, s.ask("POST /api/logout", "", "Cookie: "+cookie.Name+"="+cookie.Value).header.Get("Set-Cookie"), "Max-Age=0")
	assert.Equal(t, http.StatusUnauthorized, s.ask("GET /api/jobs", "", "Cookie: "+cookie.Name+"="+cookie.Value).status)
}

func TestAllowApplies(t *testing.T) {
	for network, status := range map[string]int{"127.0.0.0/8": http.StatusOK, "192.0.2.0/24": http.StatusForbidden} {
		s := serve(t, web.Config{Allow: []netip.Prefix{netip.MustParsePrefix(network)}}, jobs.Config{})
		assert.Equal(t, status, s.ask("GET /healthz", "").status)
	}
}
