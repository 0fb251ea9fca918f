package sites

import (
	"bytes"
	"context"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/e2e/internal/rig"
	"github.com/gaggle/gaggle/internal/cluster/link"
	"github.com/gaggle/gaggle/internal/cluster/link/sitecalls"
	"github.com/gaggle/gaggle/internal/learn/metric"
)

// A relay passes each call on to a real site. A generated client is not safe for concurrent use, so each call has its own.
type relay struct{ to callsOn }

func (r relay) Describe(ctx context.Context) ([]byte, error) {
	return sitecalls.NewSiteServiceClient(r.to).Describe(ctx)
}

func (relay) Welcome(context.Context, string) error { return nil }

func (r relay) Ask(ctx context.Context, job, name string, request, model []byte) ([]byte, error) {
	return sitecalls.NewSiteServiceClient(r.to).Ask(ctx, job, name, request, model)
}

func (r relay) Run(ctx context.Context, job string, rows int32, validation bool, task []byte, shard int32) ([]byte, error) {
	return sitecalls.NewSiteServiceClient(r.to).Run(ctx, job, rows, validation, task, shard)
}

func (relay) EndJob(context.Context, string) error { return nil }

// A mockSite passes a real site's answers on, and spoils some.
type mockSite struct {
	sitecalls.SiteService
	// spoil is for the replies to the requests that applies picks, unless that is nil.
	applies func(*link.Request) bool
	spoil   func(reflect.Value)
	// answer, if set, is for those of tasks.
	answer func([]byte) []byte
}

func (m mockSite) Ask(ctx context.Context, job, name string, encoded, model []byte) ([]byte, error) {
	answer, err := m.SiteService.Ask(ctx, job, name, encoded, model)
	if err != nil || m.applies == nil {
		return answer, err
	}
	request, err := link.Decode[link.Request](encoded)
	if err != nil || !m.applies(request) {
		return answer, err
	}
	reply, err := link.Decode[link.Reply](answer)
	if err != nil {
		return nil, err
	}
	spoilEach(reflect.ValueOf(reply), m.spoil)
	return link.Encode(reply)
}

func (m mockSite) Run(ctx context.Context, job string, rows int32, validation bool, task []byte, shard int32) ([]byte, error) {
	answer, err := m.SiteService.Run(ctx, job, rows, validation, task, shard)
	if err == nil && m.answer != nil {
		answer = m.answer(answer)
	}
	return answer, err
}

// gibberishSite answers what is no reply at all.
type gibberishSite struct{ sitecalls.SiteService }

func (gibberishSite) Ask(context.Context, string, string, []byte, []byte) ([]byte, error) {
	return []byte("gibberish"), nil
}

// spoilEach changes every value within v, the outer ones first.
func spoilEach(v reflect.Value, spoil func(reflect.Value)) {
	if v.CanSet() {
		spoil(v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		spoilEach(v.Elem(), spoil)
	case reflect.Struct:
		for i := range v.NumField() {
			spoilEach(v.Field(i), spoil)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			spoilEach(v.Index(i), spoil)
		}
	}
}

func notFinite(v reflect.Value) {
	if v.CanFloat() {
		v.SetFloat(math.NaN())
	}
}

func negative(v reflect.Value) {
	if v.CanInt() {
		v.SetInt(-1)
	}
}

func emptied(v reflect.Value) {
	if v.Kind() == reflect.Slice {
		v.SetZero()
	}
}

// lopsided counts a class among the actual ones that the predicted ones lack.
func lopsided(v reflect.Value) {
	if sums, ok := v.Addr().Interface().(*metric.Sums); ok {
		sums.Actual = append(sums.Actual, 1)
	}
}

// A spoiler is the site south, whose calls go through a mock. The study's own site north is sound.
type spoiler struct {
	*study
	real sitecalls.SiteService
}

func newSpoiler(t *testing.T) spoiler {
	s := newStudy(t)
	s.site("north", rig.Patients(1, 60).CSV())
	behind := &study{t: t, head: s.head, port: rig.Port(t)}
	behind.site("south", rig.Patients(2, 60).CSV())
	return spoiler{s, relay{behind.asker().callsOn}}
}

func (s spoiler) requireNamed(what string, mock sitecalls.SiteService, job []string, flags ...string) {
	s.t.Helper()
	training := s.train(job, append(flags, "--sites", "north,south", "--rounds", "2", "--report", "report.html")...)
	session, err := s.dialAsSite(training.Process, nil)
	require.NoError(s.t, err)
	go answerCalls(session, mock)
	assert.Equal(s.t, 1, training.Wait(), what)
	assert.Regexp(s.t, `(?m)^gaggle: .*(site south sent an answer that is malformed or not finite|no longer finite at site south)`, training.Output(), what)
}

func TestASpoiledReplyNamesItsSite(t *testing.T) {
	t.Parallel()
	spoilings := map[string]func(reflect.Value){"not finite": notFinite, "negative": negative, "emptied": emptied, "lopsided": lopsided}
	all, ofSums := []string{"not finite", "negative", "emptied"}, []string{"not finite", "negative", "lopsided"}
	for name, c := range map[string]struct {
		applies func(*link.Request) bool
		ways    []string
	}{
		"the offer":     {func(r *link.Request) bool { return r.Offer != nil }, []string{"negative"}},
		"the outline":   {func(r *link.Request) bool { return r.Question != nil && r.Question.Outline != nil }, all},
		"the values":    {func(r *link.Request) bool { return r.Question != nil && r.Question.Values != nil }, all},
		"the counts":    {func(r *link.Request) bool { return r.Question != nil && r.Question.Counts != nil }, all[1:]},
		"the sums":      {func(r *link.Request) bool { return r.Question != nil && r.Question.Sums != nil }, all},
		"the rows":      {func(r *link.Request) bool { return r.Open != nil }, all},
		"a round's sum": {func(r *link.Request) bool { return r.Measure != nil && r.Measure.Brief }, ofSums},
		"the scores":    {func(r *link.Request) bool { return r.Measure != nil && !r.Measure.Brief && r.Measure.Explain == nil }, ofSums},
		"the report":    {func(r *link.Request) bool { return r.Measure != nil && r.Measure.Explain != nil }, ofSums},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSpoiler(t)
			for _, way := range c.ways {
				s.requireNamed(way, mockSite{SiteService: s.real, applies: c.applies, spoil: spoilings[way]}, mlp, "--label", "stay")
			}
		})
	}
}

func TestASpoiledAnswerNamesItsSite(t *testing.T) {
	t.Parallel()
	for name, job := range map[string][]string{"trees": trees, "mlp": mlp} {
		t.Run(name, func(t *testing.T) {
			s := newSpoiler(t)
			s.requireNamed("gibberish", gibberishSite{s.real}, job)
			for way, spoil := range map[string]func([]byte) []byte{
				"empty":     func([]byte) []byte { return []byte{} },
				"cut short": func(answer []byte) []byte { return answer[:len(answer)/2] },
				"too long":  func(answer []byte) []byte { return slices.Concat(answer, answer) },
				"not finite": func(answer []byte) []byte {
					return append(answer[:len(answer)/2], bytes.Repeat([]byte{0xff}, len(answer)-len(answer)/2)...)
				},
			} {
				s.requireNamed(way, mockSite{SiteService: s.real, answer: spoil}, job)
			}
		})
	}
}
