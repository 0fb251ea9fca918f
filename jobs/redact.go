package jobs

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/gaggle/gaggle/internal/data/text"
	"github.com/gaggle/gaggle/model"
)

// A redactor makes a job's messages fit for the API's callers. A path can name any file of the
// server, so what a message quotes from such a file is hidden.
type redactor struct {
	// open says that the job reads only uploads, the built-in letters, or what sites have named.
	open bool
	// names puts an upload's own name in place of its path.
	names *strings.Replacer
	// told holds the quotes that stay all the same.
	told map[string]bool
}

func (q *Queue) newRedactor(e *entry) redactor {
	var pairs []string
	for _, id := range e.Uploads {
		pairs = append(pairs, q.folder.upload(id), q.uploads[id].Name)
	}
	var given struct{ Data, Validate, Sites string }
	noFiles := e.Kind != thriftKind && json.Unmarshal(e.Params, &given) == nil && (given.Data == "" || given.Sites != "") && given.Validate == ""
	return redactor{open: len(e.Uploads) > 0 || noFiles, names: strings.NewReplacer(pairs...)}
}

func (r redactor) public(message string) string {
	return text.RedactExcept(r.names.Replace(message), func(quote string) bool { return r.open || r.told[quote] })
}

// beside is for messages that are shown with a model's column names and labels.
func (r redactor) beside(trained *model.Model) redactor {
	r.told = map[string]bool{}
	for _, name := range slices.Concat(trained.Columns(), trained.Labels(), []string{trained.Parts().Schema.Label}) {
		r.told[text.Quote(name)] = true
	}
	return r
}
