package sidecar

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// Five doublings make about 3 s, which covers a restart of the sidecar. Past that, the controller's
	// backoff takes over.
	firstRetryDelay = 100 * time.Millisecond
	maxRetries      = 5
	// A call may wait for several requests to a busy API server.
	callTimeout = time.Minute
)

// Error is a refusal by the sidecar.
type Error struct {
	// Status is the HTTP status.
	Status int `json:"-"`
	// Code is the API's error code, such as "untracked".
	Code    string `json:"code"`
	Message string `json:"message"`
}

const tooOld = "too-old"

func (e *Error) Error() string {
	if e.Code == tooOld {
		return e.Message
	}
	return fmt.Sprintf("the sidecar answered %d: %s", e.Status, e.Message)
}

// IsSuperseded reports whether later work replaced the attempt that was being finished.
func IsSuperseded(err error) bool {
	var refusal *Error
	return errors.As(err, &refusal) && refusal.Status == http.StatusConflict
}

func isPermanent(err error) bool {
	var refusal *Error
	return errors.As(err, &refusal) && refusal.Status < http.StatusInternalServerError
}

type endpoint struct {
	address    string
	baseURL    string
	transport  *http.Transport
	retryDelay time.Duration
}

func newEndpoint(address string) (*endpoint, error) {
	// No Proxy: HTTP_PROXY must never see a spec. The idle connections serve concurrent reconciles.
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	e := &endpoint{address: address, baseURL: "http://" + address, transport: transport, retryDelay: firstRetryDelay}
	if path, ok := strings.CutPrefix(address, "unix:"); ok && path != "" {
		e.baseURL = "http://localhost"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, "unix", path)
		}
		return e, nil
	}
	host, port, _ := net.SplitHostPort(address)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" {
		return nil, fmt.Errorf("%q is not a sidecar address: use HOST:PORT, such as %s, or unix:PATH", address, DefaultAddress)
	}
	return e, nil
}

// post also retries a lost reply, since both of the API's calls are safe to repeat.
func (e *endpoint) post(ctx context.Context, path string, request, reply any, needsHolds bool) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for retries := 0; ; retries++ {
		err := e.postOnce(ctx, path, body, reply, needsHolds)
		if err == nil || isPermanent(err) || retries == maxRetries {
			return err
		}
		if !sleep(ctx, e.retryDelay<<retries) {
			return errors.Join(err, ctx.Err())
		}
	}
}

func (e *endpoint) postOnce(ctx context.Context, path string, body []byte, reply any, needsHolds bool) error {
	response, err := e.open(ctx, http.MethodPost, path, body, needsHolds)
	if err != nil {
		return err
	}
	defer response.Close()
	data, err := io.ReadAll(response)
	if err != nil {
		return e.unreachable(err)
	}
	return json.Unmarshal(data, reply)
}

// open returns the body of a 200.
func (e *endpoint) open(ctx context.Context, method, path string, body []byte, needsHolds bool) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, e.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return nil, e.unreachable(err)
	}
	// A sidecar with no holds would run a step that must not be repeated, or one that its window forbids.
	if needsHolds && response.StatusCode <= http.StatusBadRequest && !strings.Contains(response.Header.Get("Reconcile-Features"), "holds") {
		response.Body.Close()
		return nil, &Error{Status: http.StatusBadRequest, Code: tooOld, Message: "the sidecar at " + e.address + " is too old for this library: upgrade its image"}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var reply struct{ Error *Error }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Error == nil {
		return nil, e.unreachable(fmt.Errorf("something else answered %s", response.Status))
	}
	reply.Error.Status = response.StatusCode
	return nil, reply.Error
}

func (e *endpoint) unreachable(cause error) error {
	return fmt.Errorf("no answer from the sidecar at %s (%w): check that it runs, and its --listen", e.address, cause)
}

// sleep reports whether the whole delay passed.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
