package serving

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/predict"
)

// maxNotesBytes keeps the headers within the 4 KiB that proxies commonly allow.
const maxNotesBytes = 3000

// answerTable writes what 'gaggle predict' would, and puts what that says beside it in the header.
func (p *Predictor) answerTable(ctx context.Context, source reader.Source, o options, header http.Header, out io.Writer) (rows int, err error) {
	source.Sheet, source.Encoding = o.sheet, o.encoding
	var remarks predict.Remarks
	csv, err := predict.NewCSV(out, p.model, o.Options, o.probabilities)
	if err == nil {
		remarks, err = csv.Predict(ctx, source)
	}
	if err != nil {
		return 0, httpserver.Refuse(http.StatusBadRequest, "%v", err)
	}
	var notes []string
	for _, warning := range remarks.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	header.Set("Gaggle-Rows", strconv.Itoa(csv.Rows()))
	if notes = append(notes, remarks.Notes...); len(notes) > 0 {
		header.Set("Gaggle-Notes", notesHeader(notes))
	}
	return csv.Rows(), nil
}

// A lineWatch notices a table that has lost its line breaks, and so would pass for a header without rows.
type lineWatch struct {
	body             io.Reader
	sawBreak, sawEnd bool
}

func (l *lineWatch) Read(b []byte) (int, error) {
	n, err := l.body.Read(b)
	l.sawBreak, l.sawEnd = l.sawBreak || bytes.ContainsAny(b[:n], "\r\n"), errors.Is(err, io.EOF)
	return n, err
}

// blame is for a table that gave no rows, and returns err unless the request looks like one of 'curl -d'.
func (l *lineWatch) blame(r *http.Request, err error) error {
	const advice = "'curl -d @FILE' drops a file's line breaks, so use --data-binary"
	switch {
	case l.sawBreak, !l.sawEnd, r.ContentLength == 0, r.Header.Get("Content-Type") != "application/x-www-form-urlencoded":
		return err
	case err != nil:
		return httpserver.Refuse(http.StatusBadRequest, "%v; %s", err, advice)
	}
	return httpserver.Refuse(http.StatusBadRequest, "the table is one line, which was taken for its header; %s", advice)
}

// notesHeader is a JSON list of as many notes as fit.
func notesHeader(notes []string) string {
	var list []string
	for i, size := 0, 0; i < len(notes); i++ {
		quoted := asciiOnly(string(appendString(nil, notes[i])))
		if size += len(quoted); size > maxNotesBytes {
			list = append(list, fmt.Sprintf(`"%d more notes are left out"`, len(notes)-i))
			break
		}
		list = append(list, quoted)
	}
	return "[" + strings.Join(list, ",") + "]"
}

// asciiOnly escapes the rest of some JSON, since clients differ in how they decode a header.
func asciiOnly(json string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(json)) {
		if unit <= '~' {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
