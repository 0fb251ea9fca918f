// Package apiclient calls a coordinator's HTTP API.
package apiclient

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gaggle/gaggle/internal/base/atomicfile"
	"github.com/gaggle/gaggle/internal/base/confine"
	"github.com/gaggle/gaggle/internal/base/pause"
	"github.com/gaggle/gaggle/internal/cluster/fleet"
	"github.com/gaggle/gaggle/internal/learn/params"
	"github.com/gaggle/gaggle/jobs"
)

const (
	dialTimeout   = 10 * time.Second
	answerTimeout = time.Minute
	// lostAnswerPatience is how long a submission whose fate is unknown is repeated.
	lostAnswerPatience = 30 * time.Second
	retryInterval      = 250 * time.Millisecond
)

// ErrNoAnswer means that the coordinator could not be reached, went away, or is stopping.
var ErrNoAnswer = errors.New("no answer from the coordinator")

// A Client is safe for concurrent use.
type Client struct {
	server *url.URL
	token  string
	http   *http.Client
}

// New makes a client of the server at a URL or HOST:PORT. As for --http, a port alone means loopback.
func New(server, token string) (*Client, error) {
	if _, err := strconv.ParseUint(server, 10, 16); err == nil {
		server = ":" + server
	}
	if host, _, err := net.SplitHostPort(server); err == nil && host == "" {
		server = "127.0.0.1" + server
	}
	base, err := fleet.ParseServer(server)
	if err != nil {
		return nil, err
	}
	return &Client{server: base, token: token, http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			TLSHandshakeTimeout: dialTimeout, ResponseHeaderTimeout: answerTimeout, ExpectContinueTimeout: 5 * time.Second,
		},
		// A redirect would turn a POST into a GET, which might look like success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Close closes idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// OnThisMachine reports whether the server's address is loopback.
func (c *Client) OnThisMachine() bool {
	address, err := netip.ParseAddr(c.server.Hostname())
	return c.server.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

// Submit queues a training job.
func (c *Client) Submit(ctx context.Context, p params.Params) (jobs.Job, error) {
	body, err := json.Marshal(p)
	if err != nil {
		return jobs.Job{}, err
	}
	return c.Post(ctx, "api/jobs", body)
}

// Post sends JSON to a route that makes a job. If the answer is lost it asks
// again under the same key, so the job is made once.
func (c *Client) Post(ctx context.Context, route string, body []byte) (job jobs.Job, err error) {
	header := http.Header{"Idempotency-Key": {rand.Text()}, "Content-Type": {"application/json"}}
	// The error cannot tell whether anything was sent, since net/http may have dialled again by itself.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	send := func() error {
		return c.do(ctx, call{method: http.MethodPost, route: route, header: header, body: bytes.NewReader(body)}, intoJob(&job))
	}
	if err = send(); !connected.Load() {
		return job, err
	}
	for deadline := time.Now().Add(lostAnswerPatience); errors.Is(err, ErrNoAnswer) && time.Now().Before(deadline); {
		if err = pause.For(ctx, retryInterval); err == nil {
			err = send()
		}
	}
	return job, err
}

// Upload sends a table from this machine.
func (c *Client) Upload(ctx context.Context, path string) (upload jobs.Upload, err error) {
	file, err := os.Open(path)
	if err != nil {
		return upload, err
	}
	defer file.Close()
	request := uploadCall(filepath.Base(path), confine.SteadyIfRegular(file))
	switch info, err := file.Stat(); {
	case err != nil:
		return upload, err
	case info.IsDir():
		return upload, fmt.Errorf("%s is a folder, and only a table file can be uploaded", path)
	case info.Mode().IsRegular():
		request.length = info.Size()
	}
	err = c.do(ctx, request, into(&upload))
	return upload, err
}

// UploadStream is [Client.Upload] for a table of unknown length.
func (c *Client) UploadStream(ctx context.Context, name string, table io.Reader) (upload jobs.Upload, err error) {
	err = c.do(ctx, uploadCall(name, table), into(&upload))
	return upload, err
}

func uploadCall(name string, table io.Reader) call {
	// A refusal then comes before the file is sent, not as a reset in the middle of it.
	return call{
		method: http.MethodPost, route: "api/uploads", query: url.Values{"name": {name}},
		header: http.Header{"Expect": {"100-continue"}}, body: table,
	}
}

// List summarises the jobs in a state, or all if it is empty, newest first.
func (c *Client) List(ctx context.Context, state jobs.State) ([]jobs.Job, error) {
	var list struct{ Jobs []jobs.Job }
	err := c.do(ctx, call{method: http.MethodGet, route: "api/jobs", query: url.Values{"state": {string(state)}}}, into(&list))
	return list.Jobs, err
}

// Get describes a job in full.
func (c *Client) Get(ctx context.Context, id string) (jobs.Job, error) { return c.get(ctx, id, 0) }

func (c *Client) get(ctx context.Context, id string, errorsFrom int) (job jobs.Job, err error) {
	query := url.Values{"errors_from": {strconv.Itoa(errorsFrom)}}
	err = c.do(ctx, call{method: http.MethodGet, route: jobRoute(id), query: query}, intoJob(&job))
	return job, err
}

// Cancel cancels a job.
func (c *Client) Cancel(ctx context.Context, id string) (job jobs.Job, err error) {
	err = c.do(ctx, call{method: http.MethodPost, route: jobRoute(id) + "/cancel"}, intoJob(&job))
	return job, err
}

// Delete deletes an ended job.
func (c *Client) Delete(ctx context.Context, id string) error {
	return c.do(ctx, call{method: http.MethodDelete, route: jobRoute(id)}, func(io.Reader) error { return nil })
}

// Model saves a finished job's model at path, atomically.
func (c *Client) Model(ctx context.Context, id, path string) error {
	return c.do(ctx, call{method: http.MethodGet, route: jobRoute(id) + "/model"}, func(body io.Reader) error {
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := io.Copy(w, body)
			return err
		})
	})
}

func jobRoute(id string) string { return "api/jobs/" + url.PathEscape(id) }
