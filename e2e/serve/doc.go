// Package serve tests 'gaggle serve' as a real process, beside 'gaggle predict' and package model.
package serve
