package main

// #include "internal.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"unsafe"

	"godali/core"
)

// codedError is an error that knows its code in the C interface.
type codedError struct {
	error
	code C.int32_t
}

func invalid(format string, details ...any) error {
	return codedError{fmt.Errorf(format, details...), C.GODALI_INVALID_ARGUMENT}
}

// guard runs the body of an export, and turns its error or panic into a godali_error.
func guard(body func() error) *C.godali_error {
	err := recovering(body)
	if err == nil {
		return nil
	}
	message := strings.ReplaceAll(err.Error(), "\x00", `\x00`)
	return C.new_error(errorCode(err), (*C.char)(unsafe.Pointer(unsafe.StringData(message))), C.size_t(len(message)))
}

func recovering(body func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = codedError{fmt.Errorf("internal error in godali: %v\n%s", cause, debug.Stack()), C.GODALI_INTERNAL}
		}
	}()
	return body()
}

func errorCode(err error) C.int32_t {
	var coded codedError
	switch {
	case errors.As(err, &coded):
		return coded.code
	case errors.Is(err, context.DeadlineExceeded):
		return C.GODALI_TIMEOUT
	case errors.Is(err, core.ErrOutOfMemory):
		return C.GODALI_OUT_OF_MEMORY
	case errors.Is(err, core.ErrClosed):
		return C.GODALI_CLOSED
	}
	return C.GODALI_FAILED
}
