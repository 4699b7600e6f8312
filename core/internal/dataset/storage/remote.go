package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

const (
	// A larger read is made of parts that are fetched at once, as one connection to S3 is slow.
	partBytes, partsAtOnce = 4 << 20, 8
	// maxUnrangedBytes bounds a file from a server that can only send it whole.
	maxUnrangedBytes = 1 << 30
)

var (
	errNoRanges = lasting{errors.New("the server ignores Range requests, which reading a part of a file needs")}
	errPastEnd  = lasting{errors.New("the file has become shorter since it was opened")}
)

// object is a remote file, as it was when opened.
type object struct {
	*network
	url  string
	size int64
	tag  string
}

// reply is a server's answer to a request for a range.
type reply struct {
	body io.ReadCloser
	// size is that of the whole file, or -1 if the server has sent it all.
	size int64
	tag  string
}

func (o *object) get(ctx context.Context, offset, count int64) (reply, error) {
	fetch := o.getFromWeb
	if isS3(o.url) {
		fetch = o.getFromS3
	}
	body, header, err := fetch(ctx, o.url, offset, offset+count-1)
	if err != nil {
		return reply{}, err
	}
	answer := reply{body, -1, header.Get("ETag")}
	if sent := header.Get("Content-Range"); sent != "" {
		var first, last int64
		_, err := fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &answer.size)
		if err != nil || first != offset || answer.size < 0 {
			body.Close()
			return reply{}, lasting{fmt.Errorf("the server sent %q for %d bytes at offset %d", sent, count, offset)}
		}
	}
	return answer, nil
}

func (n *network) getFromWeb(ctx context.Context, address string, first, last int64) (io.ReadCloser, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, lasting{err}
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, last))
	response, err := (&http.Client{Transport: n.transport}).Do(request)
	if named := (*url.Error)(nil); errors.As(err, &named) {
		return nil, nil, named.Err
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response.Body, response.Header, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return nil, nil, errPastEnd
	}
	return nil, nil, refusal(response.StatusCode, fmt.Errorf("the server answered %s", response.Status))
}

func (s *Store) openRemote(ctx context.Context, address string, access Access) (File, error) {
	connection, err := s.connection()
	if err != nil {
		return File{}, err
	}
	o := &object{network: connection, url: address}
	var start []byte
	err = o.retry(ctx, func() error {
		answer, err := o.get(ctx, 0, int64(access))
		if err == errPastEnd {
			// No range of an empty file exists.
			start, o.size = nil, 0
			return nil
		} else if err != nil {
			return err
		}
		defer answer.body.Close()
		if o.size, o.tag = answer.size, answer.tag; o.size >= 0 {
			start = make([]byte, min(o.size, int64(access)))
			_, err = io.ReadFull(answer.body, start)
			return err
		}
		limit := int64(access)
		if access == Whole {
			limit = maxUnrangedBytes
		}
		start, err = io.ReadAll(io.LimitReader(answer.body, limit+1))
		if o.size = int64(len(start)); o.size > limit {
			return errNoRanges
		}
		return err
	})
	return File{Size: o.size, start: start, remote: o, ctx: ctx}, err
}

func (o *object) read(ctx context.Context, data []byte, offset int64) error {
	if len(data) <= partBytes {
		return o.readPart(ctx, data, offset)
	}
	return each(ctx, (len(data)+partBytes-1)/partBytes, partsAtOnce, func(ctx context.Context, part int) error {
		from := part * partBytes
		return o.readPart(ctx, data[from:min(from+partBytes, len(data))], offset+int64(from))
	})
}

func (o *object) readPart(ctx context.Context, data []byte, offset int64) error {
	return o.retry(ctx, func() error {
		answer, err := o.get(ctx, offset, int64(len(data)))
		if err != nil {
			return err
		}
		defer answer.body.Close()
		if answer.size < 0 {
			return errNoRanges
		}
		// Mirrors behind one web address may give one file different tags.
		if answer.size != o.size || isS3(o.url) && answer.tag != o.tag {
			return lasting{errors.New("the file has been replaced since it was opened")}
		}
		count, err := io.ReadFull(answer.body, data)
		data, offset = data[count:], offset+int64(count)
		return err
	})
}
