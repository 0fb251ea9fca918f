package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/urfave/cli/v2"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON object and nothing else", DisableDefaultText: true}
}

// printResult prints result under --json, and otherwise the line of text that stands for it.
func printResult[T any](c *cli.Context, result T, line string) error {
	if c.Bool("json") {
		return printJSON(c, result)
	}
	_, err := fmt.Fprintln(c.App.Writer, line)
	return err
}

// printJSON also escapes DEL and the C1 controls, which JSON allows as they are and some terminals obey.
func printJSON[T any](c *cli.Context, result T) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	var inert []byte
	for _, r := range encoded.String() {
		if unicode.IsControl(r) && r != '\n' {
			inert = fmt.Appendf(inert, `\u%04x`, r)
		} else {
			inert = utf8.AppendRune(inert, r)
		}
	}
	_, err := c.App.Writer.Write(inert)
	return err
}
