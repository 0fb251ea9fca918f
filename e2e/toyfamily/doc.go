// Package toyfamily shows that a family needs nothing outside its own files: its tests define one.
package toyfamily
