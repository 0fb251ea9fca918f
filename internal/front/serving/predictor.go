package serving

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"runtime"

	"github.com/gaggle/gaggle/internal/data/reader"
	"github.com/gaggle/gaggle/internal/data/table"
	"github.com/gaggle/gaggle/internal/front/httpserver"
	"github.com/gaggle/gaggle/internal/learn/predict"
	"github.com/gaggle/gaggle/model"
)

// A Predictor is a model made ready for requests. It is safe for concurrent use.
type Predictor struct {
	model       predict.Model
	encoder     *table.RowEncoder
	description predict.Description
	// labels are spelled as JSON strings.
	labels [][]byte
}

// Load reads a model file.
func Load(path string) (*Predictor, error) {
	loaded, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	m := loaded.Parts()
	p := &Predictor{model: m, encoder: table.NewRowEncoder(m.Schema), description: m.Describe(loaded.Format())}
	for _, label := range m.Schema.Labels {
		p.labels = append(p.labels, appendString(nil, label))
	}
	// What a model prepares on its first use should not hold up a request.
	m.Weights.Predict(make([]float64, m.Schema.Features()), 1, make([]float64, m.Schema.Outputs()))
	return p, nil
}

// smallBody is the size up to which JSON is answered at once.
const smallBody = 64 << 10

// A Desk takes a server's requests for predictions.
type Desk struct {
	server *httpserver.Server
	// turns holds a mark for each table or long list under way, which bounds their memory and
	// leaves the processors some time for single rows.
	turns chan struct{}
}

// NewDesk works within the server's limits.
func NewDesk(server *httpserver.Server) *Desk {
	return &Desk{server, make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
}

// Predict answers JSON with JSON, and a table with CSV. It returns the number of rows.
func (d *Desk) Predict(w http.ResponseWriter, r *http.Request, p *Predictor) (rows int, err error) {
	upload, err := d.server.OpenUpload(w, r)
	if err != nil {
		return 0, err
	}
	body := bufio.NewReaderSize(upload, sniffedBytes)
	isJSON := holdsJSON(r, body)
	options, err := p.readOptions(r.URL.RawQuery, isJSON)
	if err != nil {
		return 0, err
	}
	if !isJSON || r.ContentLength < 0 || r.ContentLength > smallBody {
		if err := d.awaitTurn(r.Context()); err != nil {
			return 0, err
		}
		defer func() { <-d.turns }()
	}

	limit := d.server.Config().MaxUploadBytes
	answer, contentType := &spool{limit: max(limit, spoolMemory)}, "application/json"
	defer answer.close()
	if isJSON {
		rows, err = p.answerJSON(r.Context(), body, options.Threshold, answer)
	} else {
		contentType = "text/csv; charset=utf-8"
		lines := &lineWatch{body: body}
		source := reader.Source{Reader: lines, Name: cmp.Or(upload.Name, "the table"), MaxBytes: limit}
		if rows, err = p.answerTable(r.Context(), source, options, w.Header(), answer); rows == 0 {
			err = lines.blame(r, err)
		}
	}
	if err := cmp.Or(upload.Fault(), answer.err, err); err != nil {
		return 0, err
	}
	answer.send(w, contentType)
	return rows, nil
}

func (d *Desk) awaitTurn(ctx context.Context) error {
	select {
	case d.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

const (
	sniffedBytes  = 64
	byteOrderMark = "\ufeff"
)

// holdsJSON looks at the body unless the request names JSON or CSV, since 'curl -d' calls everything a form.
// It passes over the byte-order mark that Windows tools put before JSON.
func holdsJSON(r *http.Request, body *bufio.Reader) bool {
	head, _ := body.Peek(sniffedBytes) // The upload keeps any failure.
	unmarked := bytes.TrimPrefix(head, []byte(byteOrderMark))
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType == "text/csv" || mediaType != "application/json" && !startsJSON(bytes.TrimSpace(unmarked)) {
		return false
	}
	_, _ = body.Discard(len(head) - len(unmarked))
	return true
}

// startsJSON also takes a bare list of rows, so that it is refused in the words of JSON. A header may start with [id].
func startsJSON(text []byte) bool {
	if inner, isList := bytes.CutPrefix(text, []byte("[")); isList {
		return bytes.IndexAny(bytes.TrimSpace(inner), "[{") == 0
	}
	return bytes.HasPrefix(text, []byte("{"))
}
