package main

// #include "internal.h"
import "C"

import (
	"cmp"
	"slices"

	"godali/core"
	"godali/core/tensor"
)

type node struct {
	*core.Node
	// wantsGPU says that the node, or one that it depends on, runs on the GPU.
	wantsGPU bool
}

var nodes = newTable[node]("node")

//export nodeCreate
func nodeCreate(given *C.godali_call, handle *C.godali_node) *C.godali_error {
	return guard(func() error {
		if err := cmp.Or(sized("call", given), required("node", handle)); err != nil {
			return err
		}
		var uses resolver
		call, err := uses.call(given)
		if err != nil {
			return err
		}
		created, err := core.NewNode(call)
		if err != nil {
			return invalid("%w", err)
		}
		handle.id = nodes.add(&node{created, uses.wantsGPU || slices.ContainsFunc(created.Outputs(), onGPU)})
		return nil
	})
}

func onGPU(output core.Output) bool { return output.Device == tensor.GPU }

//export nodeOutputs
func nodeOutputs(id C.uint64_t, count, device *C.int32_t) *C.godali_error {
	return guard(func() error {
		node, err := nodes.get(id)
		if err := cmp.Or(err, required("count", count), required("device", device)); err != nil {
			return err
		}
		outputs := node.Outputs()
		*count, *device = C.int32_t(len(outputs)), C.GODALI_CPU
		if slices.ContainsFunc(outputs, onGPU) {
			*device = C.GODALI_GPU
		}
		return nil
	})
}

//export nodeRelease
func nodeRelease(id C.uint64_t) *C.godali_error {
	return guard(func() error {
		_, err := nodes.remove(id)
		return err
	})
}

// resolver turns handles into nodes, and notes whether any of those wants a GPU.
type resolver struct{ wantsGPU bool }

func (r *resolver) node(handle C.godali_node) (*core.Node, error) {
	found, err := nodes.get(handle.id)
	if err != nil {
		return nil, err
	}
	r.wantsGPU = r.wantsGPU || found.wantsGPU
	return found.Node, nil
}

func (r *resolver) output(given C.godali_output) (core.Output, error) {
	if given.device != C.GODALI_CPU && given.device != C.GODALI_GPU {
		return core.Output{}, invalid("%d is not a device", given.device)
	}
	found, err := r.node(given.node)
	return core.Output{Node: found, Index: int(given.index), Device: tensor.Device(given.device)}, err
}

func (r *resolver) call(given *C.godali_call) (core.Call, error) {
	inputs, err := convertAll("inputs", given.inputs, given.input_count, r.output)
	if err != nil {
		return core.Call{}, err
	}
	arguments, err := array("arguments", given.arguments, int(given.argument_count))
	if err != nil {
		return core.Call{}, err
	}
	call := core.Call{Operator: C.GoString(given.operator_name), Device: C.GoString(given.device),
		Name: C.GoString(given.name), Origin: C.GoString(given.origin), Inputs: inputs, Args: map[string]any{}}
	for i := range arguments {
		if err := sized("an argument", &arguments[i]); err != nil {
			return core.Call{}, err
		}
		name := C.GoString(arguments[i].name)
		if call.Args[name] != nil {
			return core.Call{}, invalid("%s: argument %q is given twice", call.Operator, name)
		}
		if call.Args[name], err = r.argument(name, &arguments[i]); err != nil {
			return core.Call{}, err
		}
	}
	return call, nil
}

func (r *resolver) argument(name string, given *C.godali_argument) (any, error) {
	switch given._type {
	case C.GODALI_ARGUMENT_INT:
		return valuesOf(name, given, func(value int64) (int64, error) { return value, nil })
	case C.GODALI_ARGUMENT_FLOAT:
		return valuesOf(name, given, func(value float64) (float64, error) { return value, nil })
	case C.GODALI_ARGUMENT_STRING:
		return valuesOf(name, given, func(text *C.char) (string, error) { return C.GoString(text), nil })
	case C.GODALI_ARGUMENT_OUTPUT:
		return valuesOf(name, given, r.output)
	}
	return nil, invalid("argument %q has the unknown type %d", name, given._type)
}

// valuesOf returns an argument's one value, or the slice of its values.
func valuesOf[From, To any](name string, given *C.godali_argument, convert func(From) (To, error)) (any, error) {
	if given.count != C.GODALI_SCALAR {
		return convertAll(name, (*From)(given.values), given.count, convert)
	}
	if err := required(name, (*From)(given.values)); err != nil {
		return nil, err
	}
	return convert(*(*From)(given.values))
}

func convertAll[From, To any](name string, first *From, count C.int32_t, convert func(From) (To, error)) ([]To, error) {
	given, err := array(name, first, int(count))
	all := make([]To, len(given))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = convert(given[i])
	}
	return all, err
}
