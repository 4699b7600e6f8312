package cudaops

// #include "border.h"
import "C"

import "godali/core/tensor"

// Plane is a dense image or volume of uint8 or float32, with interleaved channels.
type Plane struct {
	Addr uintptr
	Type tensor.DType
	// Extents are the depth, height and width. An image has a depth of 1.
	Extents  [3]int
	Channels int
}

// MaxPlaneElements bounds the elements and each extent of a Plane, so that kernels count in 32 bits.
const MaxPlaneElements = 1<<30 - 1

// Elements is the number of values in the plane.
func (p Plane) Elements() int { return p.Extents[0] * p.Extents[1] * p.Extents[2] * p.Channels }

func extents32(extents [3]int) [3]C.int {
	return [3]C.int{C.int(extents[0]), C.int(extents[1]), C.int(extents[2])}
}

// Border says what lies beyond the edge of a Plane.
type Border uint8

// The borders, with what each puts before and after abcd.
const (
	Constant    Border = C.GODALI_CONSTANT
	Clamp       Border = C.GODALI_CLAMP        // aa dd
	Reflect101  Border = C.GODALI_REFLECT_101  // cb cb
	Reflect1001 Border = C.GODALI_REFLECT_1001 // ba dc
	Wrap        Border = C.GODALI_WRAP         // cd ab
)
