package apiclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/gaggle/gaggle/internal/base/watched"
	"github.com/gaggle/gaggle/internal/front/console"
	"github.com/gaggle/gaggle/internal/learn/param"
	"github.com/gaggle/gaggle/jobs"
)

type call struct {
	method, route string
	query         url.Values
	header        http.Header
	body          io.Reader
	length        int64 // of a body that cannot tell its own
}

// do gives a good answer's body to read. A refused parameter gives a *param.Error.
func (c *Client) do(ctx context.Context, what call, read func(io.Reader) error) error {
	target := c.server.JoinPath(what.route)
	target.RawQuery = what.query.Encode()
	request, err := http.NewRequestWithContext(ctx, what.method, target.String(), what.body)
	if err != nil {
		return err
	}
	request.ContentLength = max(request.ContentLength, what.length)
	maps.Copy(request.Header, what.header)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}

	response, err := c.http.Do(request)
	if err != nil {
		return c.noAnswer(ctx, errors.Unwrap(err)) // The wrapper only repeats the URL.
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return c.refusal(ctx, response)
	}
	body := &watched.Reader{Reader: response.Body}
	err = read(body)
	switch {
	case body.Err != nil:
		return c.noAnswer(ctx, body.Err)
	case errors.Is(err, errNotJSON):
		return fmt.Errorf("%s does not answer as a gaggle coordinator does; --server names its --http address", c.server.Redacted())
	}
	return err
}

func (c *Client) noAnswer(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w at %s (%w); --server names its --http address", ErrNoAnswer, c.server.Redacted(), cause)
}

func (c *Client) refusal(ctx context.Context, response *http.Response) error {
	var body struct{ Error, Parameter string }
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&body) // A proxy's page leaves it empty.
	cause, name := console.Printable(body.Error), console.Printable(body.Parameter)
	switch status := response.StatusCode; {
	case status == http.StatusBadGateway, status == http.StatusServiceUnavailable, status == http.StatusGatewayTimeout:
		return c.noAnswer(ctx, errors.New(http.StatusText(status)))
	case cause == "" && status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("a proxy at %s refused the request as too large; raise its limit on request bodies "+
			"(client_max_body_size in nginx), or send a smaller file", c.server.Redacted())
	case cause == "":
		return fmt.Errorf("%s answered %d %s; --server names a coordinator's --http address", c.server.Redacted(), status, http.StatusText(status))
	case name != "":
		return &param.Error{Name: name, Cause: strings.TrimPrefix(cause, name+" ")}
	}
	return errors.New(cause)
}

var errNotJSON = errors.New("the answer is not the JSON expected")

func into[T any](value *T) func(io.Reader) error {
	return func(body io.Reader) error {
		if json.NewDecoder(body).Decode(value) != nil {
			return errNotJSON
		}
		return nil
	}
}

func intoJob(job *jobs.Job) func(io.Reader) error {
	return func(body io.Reader) error {
		if into(job)(body) != nil || job.ID == "" {
			return errNotJSON
		}
		return nil
	}
}
