package storage

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func randomText(size int) string {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func send(w http.ResponseWriter, r *http.Request, text string) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

// breaking drops its connection after some bytes.
type breaking struct {
	http.ResponseWriter
	left int
}

func (b *breaking) Write(data []byte) (int, error) {
	if b.left -= len(data); b.left < 0 {
		panic(http.ErrAbortHandler)
	}
	return b.ResponseWriter.Write(data)
}

func TestRemoteReadsOutlastOrNameEachFault(t *testing.T) {
	text := randomText(2*partBytes + 99999)
	for name, test := range map[string]struct {
		// handle gets the number of the request, from 1.
		handle func(w http.ResponseWriter, r *http.Request, number int64)
		want   string
	}{
		"overloaded": {func(w http.ResponseWriter, r *http.Request, number int64) {
			if number%2 == 1 && number < 6 {
				w.WriteHeader([]int{429, 500, 503}[number/2])
				return
			}
			send(w, r, text)
		}, text},
		"broken transfers": {func(w http.ResponseWriter, r *http.Request, _ int64) {
			send(&breaking{w, partBytes / 2}, r, text)
		}, text},
		"silent once": {func(w http.ResponseWriter, r *http.Request, number int64) {
			if number == 2 {
				<-r.Context().Done()
			}
			send(w, r, text)
		}, text},
		"without ranges": {func(w http.ResponseWriter, _ *http.Request, _ int64) { w.Write([]byte(text)) }, text},
		"replaced": {func(w http.ResponseWriter, r *http.Request, number int64) {
			send(w, r, text[min(number-1, 1):])
		}, "the file has been replaced since it was opened"},
		"forbidden": {func(w http.ResponseWriter, _ *http.Request, number int64) {
			w.WriteHeader(402 + int(number))
		}, "the server answered 403 Forbidden"},
		"always failing": {func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.WriteHeader(502)
		}, "gave up after trying for 3s: the server answered 502 Bad Gateway"},
	} {
		t.Setenv("GODALI_STORAGE_TIMEOUT", "3")
		var requests atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			test.handle(w, r, requests.Add(1))
		}))
		store := &Store{}
		if got := contents(t, store, server.URL+"/", "file"); got != test.want {
			t.Errorf("%s: got %.100q", name, got)
		}
		store.Close()
		server.Close()
	}
}

func TestHTTPSNeedsATrustedCertificate(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { send(w, r, "secret") }))
	defer server.Close()
	store := &Store{}
	defer store.Close()
	if got := contents(t, store, "", server.URL); !strings.HasPrefix(got, "tls: failed to verify certificate") {
		t.Errorf("got %q", got)
	}
	store.network.Load().transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
	if got := contents(t, store, "", server.URL); got != "secret" {
		t.Errorf("got %q", got)
	}
}
