// Package web offers a job queue and its coordinator over HTTP: the JSON API of
// docs/api.md, server-sent events, Prometheus metrics and the dashboard.
//
// Without a token it listens on loopback only. Either way it refuses what another
// site's page asks through a user's browser.
package web
