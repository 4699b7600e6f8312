//go:build cuda

package driver

// #include <cuda.h>
import "C"

import (
	"errors"
	"fmt"

	"gorgonia.org/cu"

	"godali/internal/device"
)

// check turns the result of one of our own driver calls into an error.
func check(result C.CUresult) error {
	switch result {
	case C.CUDA_SUCCESS:
		return nil
	case C.CUDA_ERROR_OUT_OF_MEMORY:
		return device.ErrOutOfMemory
	}
	var text *C.char
	C.cuGetErrorString(result, &text)
	return fmt.Errorf("CUDA error %d: %s", int(result), C.GoString(text))
}

// translate does the same for an error of gorgonia.org/cu.
func translate(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cu.OutOfMemory):
		return device.ErrOutOfMemory
	}
	return fmt.Errorf("CUDA error %w", err)
}
