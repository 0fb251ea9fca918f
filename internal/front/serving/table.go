package serving

import (
	"context"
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
