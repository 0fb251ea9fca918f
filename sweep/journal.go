package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gaggle/gaggle/dataset"
	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/cluster/work"
	"github.com/gaggle/gaggle/internal/learn/params"
)

// Version 1 has no log losses, and its trials had the defaults of the first release.
const journalVersion = 2

// A score is what training with some values for some rounds gave.
type score struct {
	// Error was measured after Round.
	Error float64 `json:"error"`
	Round int     `json:"round"`
	// Value is that of a metric other than the error. LogLoss, after the last round, settles ties.
	Value   *float64 `json:"value,omitzero"`
	LogLoss *float64 `json:"log_loss,omitzero"`
	// Cause is why there is no error to rank by.
	Cause string `json:"diverged,omitzero"`
}

// A journal remembers scores. The trials follow from the seed, so a sweep resumes
// by running again with these answers at hand; trials that drew the same values
// share them too.
type journal struct {
	Version int              `json:"version"`
	Scores  map[string]score `json:"scores"`

	path    string
	log     *slog.Logger
	saved   time.Time
	unsaved bool
}

func scoreKey(v values, rounds int) string { return fmt.Sprintf("%s --rounds %d", v, rounds) }

// journalName stands for all that decides a score besides its key, so it must not change between releases.
func journalName(fixed params.Params, mostRounds int, by ranking, data *dataset.Set) (string, error) {
	fixed.Data, fixed.Validate, fixed.Since, fixed.Until = "", "", time.Time{}, time.Time{}
	fixed.MoreData = nil
	if data.Sites != nil {
		fixed = fixed.WithSites(nil) // The digest has their ids, whether those were given or counted.
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(fixed); err != nil {
		return "", err
	}
	fmt.Fprintln(hash, mostRounds)
	if !by.isMain() {
		fmt.Fprintln(hash, by.by.Name)
	}
	shards := append([]dataset.Shard{data.Validation}, data.Shards...)
	if data.Sites != nil {
		shards = nil
		fmt.Fprintln(hash, data.Sites.Digest())
	}
	for _, shard := range shards {
		if shard.Block == nil {
			return "", fmt.Errorf("a sweep needs the contents of every shard, and %s cannot be read here", shard.Path)
		}
		digest, _ := work.Digest(shard.Block)
		hash.Write(digest[:])
	}
	return fmt.Sprintf("sweep-%x.json", hash.Sum(nil)[:8]), nil
}

func openJournal(dir, name string, log *slog.Logger) (*journal, error) {
	fresh := &journal{Version: journalVersion, Scores: map[string]score{}, path: filepath.Join(dir, name), log: log}
	text, err := os.ReadFile(fresh.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if others, _ := fs.Glob(os.DirFS(dir), "sweep-*.json"); len(others) > 0 {
			log.Warn("starting the sweep afresh: the results that it found are for other data or parameters", "folder", dir)
		}
		return fresh, nil
	case err != nil:
		return nil, fmt.Errorf("reading the sweep's progress: %w", err)
	}
	var found journal
	err = json.Unmarshal(text, &found)
	switch {
	case found.Version > journalVersion:
		return nil, fmt.Errorf("a later release of gaggle wrote %s; upgrade, or name another folder", fresh.path)
	case err != nil || found.Scores == nil:
		log.Warn("passing over a damaged record of the sweep; its trials go on from their checkpoints", "file", fresh.path)
	default:
		fresh.Version, fresh.Scores = found.Version, found.Scores
		log.Info(fmt.Sprintf("resuming a sweep that has %d results", len(found.Scores)))
	}
	return fresh, nil
}

// add writes at most once a second. What a kill loses is still in the trials' checkpoints.
func (j *journal) add(key string, s score) {
	j.Scores[key], j.unsaved = s, true
	if time.Since(j.saved) >= time.Second {
		j.save()
	}
}

func (j *journal) save() {
	if !j.unsaved {
		return
	}
	err := atomicfile.Write(j.path, func(w io.Writer) error { return json.NewEncoder(w).Encode(j) })
	if err != nil {
		j.log.Warn("cannot save the sweep's progress; it goes on", "cause", err)
	}
	j.saved, j.unsaved = time.Now(), err != nil
}
