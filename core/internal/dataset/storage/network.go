package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	defaultPatience = time.Minute
	// A server that has never answered is more likely misnamed than restarting.
	patienceAtFirst = 3 * time.Second
)

// network is a store's connections, with its rules for giving up.
type network struct {
	transport *http.Transport
	s3        func() (*minio.Core, error)
	// patience is how long a failing request is tried again.
	patience time.Duration
	answered atomic.Bool
}

func newNetwork() (*network, error) {
	refreshEnvironment()
	n := &network{patience: defaultPatience}
	if text := os.Getenv("GODALI_STORAGE_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || !(seconds > 0 && seconds < 1e9) {
			return nil, fmt.Errorf("GODALI_STORAGE_TIMEOUT must be a positive number of seconds, not %q", text)
		}
		n.patience = time.Duration(seconds * float64(time.Second))
	}
	silence := n.patience / 3
	n.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, kind, address string) (net.Conn, error) {
			connection, err := (&net.Dialer{Timeout: silence}).DialContext(ctx, kind, address)
			if err != nil {
				return nil, err
			}
			return watchedConnection{connection, silence}, nil
		},
		MaxConnsPerHost: 256, MaxIdleConnsPerHost: 256,
		// Ranges count stored bytes.
		DisableCompression: true,
	}
	settings := readS3Settings()
	n.s3 = sync.OnceValues(func() (*minio.Core, error) { return settings.newClient(n.transport) })
	return n, nil
}

// watchedConnection fails when the other end is silent for too long. A time limit on a whole
// request could not tell a stalled transfer from a large one.
type watchedConnection struct {
	net.Conn
	silence time.Duration
}

func (c watchedConnection) Read(data []byte) (int, error) {
	c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Read(data)
}

func (c watchedConnection) Write(data []byte) (int, error) {
	c.SetDeadline(time.Now().Add(c.silence))
	return c.Conn.Write(data)
}

// lasting is an error that another try would only repeat.
type lasting struct{ error }

func (l lasting) Unwrap() error { return l.error }

// refusal returns the error for a server's answer with a failing status.
func refusal(status int, cause error) error {
	if status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return cause
	}
	return lasting{cause}
}

// retry calls attempt until it succeeds, ctx ends, or there is no hope.
func (n *network) retry(ctx context.Context, attempt func() error) error {
	var firstFailure time.Time
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := attempt()
		if err == nil {
			n.answered.Store(true)
			return nil
		}
		if errors.As(err, new(lasting)) || errors.As(err, new(*tls.CertificateVerificationError)) {
			return err
		}
		patience := n.patience
		if !n.answered.Load() && errors.As(err, new(*net.OpError)) {
			patience = min(patience, patienceAtFirst)
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		} else if time.Since(firstFailure) > patience {
			return fmt.Errorf("gave up after trying for %v: %w", patience, err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
