package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// customers has a column of each type, some missing cells, and a class and a number to predict.
func customers(rows int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var table strings.Builder
	table.WriteString("age,plan,joined,member,churned,spend\n")
	for range rows {
		age, plan, month := 18+random.IntN(60), random.IntN(4), 1+random.IntN(12)
		spend := float64(age) + 20*float64(plan) + float64(month) + 5*random.NormFloat64()
		fmt.Fprintf(&table, "%s,%s,2024-%02d-15,%t,%s,%.2f\n", []string{fmt.Sprint(age), ""}[random.IntN(20)/19],
			[]string{"basic", "plus", "<pro>", ""}[plan], month, random.IntN(2) == 0, map[bool]string{true: `"=yes ""é"""`, false: "no"}[spend > 85], spend)
	}
	return table.String()
}

// A folder is where a test's commands run.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	f := folder{t, t.TempDir()}
	f.write("customers.csv", customers(300, 1))
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, content string) {
	f.t.Helper()
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f folder) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(content)
}

func (f folder) gaggle(line string) string {
	f.t.Helper()
	outcome := gaggletest.Gaggle(f.t, f.dir, strings.Fields(line)...)
	require.Zero(f.t, outcome.Status, outcome.Stderr)
	return outcome.Stdout
}

type server struct {
	*gaggletest.Process
	t   *testing.T
	url string
}

func (f folder) serve(model string, flags ...string) server {
	f.t.Helper()
	p := gaggletest.Start(f.t, f.dir, gaggletest.Binary(f.t), append([]string{"serve", model, "--http", "0"}, flags...)...)
	return server{p, f.t, p.Await(`msg=http .*?url=(\S+)`)[1]}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// ask sends "METHOD PATH" with headers written as "Name: value".
func (s server) ask(route, body string, headers ...string) reply {
	s.t.Helper()
	answer, err := s.try(route, body, headers...)
	require.NoError(s.t, err)
	return answer
}

func (s server) try(route, body string, headers ...string) (reply, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}, err
}

func decode[T any](t *testing.T, status int, r reply) (value T) {
	t.Helper()
	require.Equal(t, status, r.status, r.body)
	require.Equal(t, "application/json", r.header.Get("Content-Type"))
	require.NoError(t, json.Unmarshal([]byte(r.body), &value), r.body)
	return value
}

// A prediction is a label or a number.
type prediction[T string | float64] struct {
	Prediction    T
	Confidence    float64
	Probabilities map[string]float64
	Unseen        []string
}

func predictions[T string | float64](s server, query string, rows ...string) []prediction[T] {
	s.t.Helper()
	answer := s.ask("POST /predict"+query, `{"rows": [`+strings.Join(rows, ",")+"]}")
	all := decode[struct{ Predictions []prediction[T] }](s.t, http.StatusOK, answer).Predictions
	require.Len(s.t, all, len(rows))
	return all
}

const aRow = `{"age": 41, "plan": "basic", "joined": "2024-03-15", "member": true}`
