package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/cluster/remote"
)

// A ShutdownReport is also the body of the answer to POST /api/nodes/shutdown.
type ShutdownReport struct {
	Nodes []Outcome `json:"nodes"`
}

// Err says how many nodes may still be running against the caller's wish.
func (r ShutdownReport) Err() error {
	failed := slices.DeleteFunc(slices.Clone(r.Nodes), func(o Outcome) bool { return o.State != Failed })
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d nodes did not shut down, first %s", len(failed), len(r.Nodes), OneLine(failed[0].Address+": "+failed[0].Cause))
}

// ShutDown tells all Go nodes at once to finish their tasks and exit. A node that
// is Stopped has closed its port, and may still be finishing a task.
func ShutDown(ctx context.Context, nodes []nodefile.Entry, config remote.Config, token string) ShutdownReport {
	return ShutdownReport{Each(nodes, func(entry nodefile.Entry) Outcome {
		node := remote.New(entry, config)
		defer node.Close()
		outcome := Outcome{Address: entry.Address(), State: Skipped}
		switch err := node.ShutDown(ctx, token); {
		case err == nil:
			outcome.State = Stopped
			// It agrees before it closes its port, which a successor will want.
			for Ping(ctx, entry, config, false).State == Up {
				_ = pause.For(ctx, firstPause) // Once ctx has ended, Ping fails.
			}
		case errors.Is(err, remote.ErrPython), entry.Python && errors.Is(err, remote.ErrSilent):
			outcome.Cause = "a Python node cannot be told to shut down; stop it on its own machine"
		case notListening(err):
			outcome.Cause = "it is not running"
		default:
			outcome.State, outcome.Cause = Failed, err.Error()
		}
		return outcome
	})}
}

func notListening(err error) bool {
	const refusedOnWindows = syscall.Errno(10061)
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, refusedOnWindows)
}

// ParseServer reads the URL of a coordinator's HTTP API; HOST:PORT means plain HTTP.
func ParseServer(server string) (*url.URL, error) {
	text := server
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	base, err := url.Parse(text)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8080", server)
	}
	return base, nil
}

// ShutDownVia asks a coordinator to shut down the nodes that it knows.
func ShutDownVia(ctx context.Context, server *url.URL, token string) (ShutdownReport, error) {
	var report ShutdownReport
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.JoinPath("api/nodes/shutdown").String(), strings.NewReader("{}"))
	if err != nil {
		return report, err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	// A redirect would turn the POST into a GET, which might look like success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return report, fmt.Errorf("no answer from the coordinator's --http address: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 16<<20))
	if err != nil {
		return report, fmt.Errorf("reading the answer of %s: %w", server.Redacted(), err)
	}
	if response.StatusCode/100 != 2 {
		return report, fmt.Errorf("%s answered %s: %s", server.Redacted(), OneLine(response.Status), causeIn(body))
	}
	var answer struct {
		Nodes *[]Outcome `json:"nodes"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Nodes == nil {
		return report, fmt.Errorf("%s does not answer as a gaggle coordinator does", server.Redacted())
	}
	return ShutdownReport{*answer.Nodes}, nil
}

// causeIn finds the reason in the body of a refusal.
func causeIn(body []byte) string {
	var refusal struct {
		Error string `json:"error"`
	}
	if json.Unmarshal(body, &refusal) == nil && refusal.Error != "" {
		return OneLine(refusal.Error)
	}
	return fmt.Sprintf("%.200s", OneLine(string(bytes.TrimSpace(body))))
}
