// Package browser tests the dashboard in Chromium, against a real coordinator and real nodes.
package browser
