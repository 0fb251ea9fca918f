// Package sites tests training on rows that stay at their sites, with real processes and sockets.
package sites
