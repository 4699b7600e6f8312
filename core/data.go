package core

import (
	"errors"
	"fmt"

	"godali/core/internal/op"
	"godali/core/tensor"
	"godali/cudaops/driver"
	"godali/internal/device"
)

// Data describes dense, row-major samples in the caller's memory.
type Data struct {
	DType  tensor.DType
	Layout string
	Shapes tensor.Shapes
	// Addrs is the start of each sample. Memory on the Go heap must be pinned with runtime.Pinner.
	Addrs  []uintptr
	Device tensor.Device
	// DeviceID and Stream say which GPU holds the data, and after which CUstream's work it is ready.
	DeviceID int
	Stream   uintptr
	// Sources names the samples in errors. It may be nil.
	Sources []string
}

// open checks the data, and returns the GPU that can read it.
func (d Data) open(gpu device.Device) (*op.Batch, device.Device, error) {
	batch := &op.Batch{DType: d.DType, Layout: d.Layout, Shapes: d.Shapes, Addrs: d.Addrs, Device: d.Device}
	switch {
	case d.DType.Size() == 0:
		return nil, nil, fmt.Errorf("%v is not an element type", d.DType)
	case len(d.Addrs) != batch.Len() || d.Sources != nil && len(d.Sources) != batch.Len():
		return nil, nil, errors.New("the numbers of shapes, addresses and sources differ")
	case d.Layout != "" && len(d.Layout) != d.Shapes.Rank():
		return nil, nil, fmt.Errorf("the layout %q does not fit data of %d dimensions", d.Layout, d.Shapes.Rank())
	}
	for i, addr := range d.Addrs {
		if addr == 0 && batch.Size(i) != 0 {
			return nil, nil, fmt.Errorf("sample %d has no address", i)
		}
	}
	if d.Sources != nil {
		batch.Source = func(i int) string { return d.Sources[i] }
	}
	if d.Device == tensor.CPU || d.DeviceID == ordinal(gpu) {
		return batch, gpu, nil
	}
	gpu, err := driver.Open(d.DeviceID)
	return batch, gpu, err
}
