// Package graph holds the nodes that users make, and compiles them into a plan for the executor.
package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"godali/core/internal/op"
	"godali/core/tensor"
)

// Node is one call of an operator. It never changes, and may be part of several pipelines.
type Node struct {
	Schema   *op.Schema
	Name     string
	Origin   string
	Device   tensor.Device
	Args     op.Args
	Operator op.Operator
	Outputs  int

	inputs    []Edge
	argNames  []string
	argInputs []Edge
	// branch has the value of op.BranchArg, if there is one.
	branch []Edge
	// condition says which samples the node runs on, and sides how it splits or merges them.
	condition *condition
	sides     []*condition
	serial    uint64
}

// Edge is an output of a node, wanted on a device. Moving data needs no node of its own.
type Edge struct {
	Node   *Node
	Index  int
	Device tensor.Device
}

// Call is what a user wrote.
type Call struct {
	Operator, Device, Name, Origin string
	Inputs                         []Edge
	Constants                      map[string]any
	PerSample                      map[string]Edge
}

// Nodes are made after their inputs, so sorting by serial puts them in an order that can run.
var serials atomic.Uint64

// NewNode checks a call.
func NewNode(call Call) (*Node, error) {
	schema := op.Lookup(call.Operator)
	if schema == nil {
		return nil, fmt.Errorf("there is no operator %q", call.Operator)
	}
	node := &Node{Schema: schema, Name: call.Name, Origin: call.Origin, Outputs: len(schema.Outputs),
		inputs: call.Inputs, argNames: slices.Sorted(maps.Keys(call.PerSample)), serial: serials.Add(1)}
	if at := slices.Index(node.argNames, op.BranchArg); at >= 0 {
		node.branch, node.argNames = []Edge{call.PerSample[op.BranchArg]}, slices.Delete(node.argNames, at, at+1)
	}
	for _, name := range node.argNames {
		node.argInputs = append(node.argInputs, call.PerSample[name])
	}
	if err := node.check(call); err != nil {
		return nil, fmt.Errorf("%s: %w", schema.Name, err)
	}
	return node, nil
}

func (n *Node) check(call Call) (err error) {
	if err = checkEdges(n.edges()); err != nil {
		return err
	}
	if n.Args, err = op.NewArgs(n.Schema, len(n.inputs), call.Constants, n.argNames); err != nil {
		return err
	}
	if n.Device, err = n.chooseDevice(call.Device); err != nil {
		return err
	}
	if n.Operator, err = n.Schema.New(n.Args); err != nil {
		return err
	}
	if counter, ok := n.Operator.(op.OutputCounter); ok {
		n.Outputs = counter.OutputCount()
	}
	return n.place()
}

func checkEdges(edges []Edge) error {
	for _, edge := range edges {
		if edge.Node == nil || edge.Index < 0 || edge.Index >= edge.Node.Outputs {
			return errors.New("a value is not the output of an operator")
		}
	}
	return nil
}

func (n *Node) chooseDevice(asked string) (tensor.Device, error) {
	inputOnGPU, needsGPU := false, false
	for i, input := range n.inputs {
		inputOnGPU = inputOnGPU || input.Device == tensor.GPU
		needsGPU = needsGPU || input.Device == tensor.GPU && n.Args.Place(i) == op.WithOperator
	}
	switch {
	case asked != "" && asked != "cpu" && asked != "gpu" && asked != "mixed":
		return 0, op.BadArg("device", `must be "cpu", "gpu" or "mixed", not %q`, asked)
	case n.Schema.CPUOnly && asked != "" && asked != "cpu":
		return 0, op.BadArg("device", `must be "cpu": call .gpu() on the result to move it`)
	case asked == "cpu" && needsGPU:
		return 0, op.BadArg("device", `is "cpu", but an input is on the GPU: call .cpu() on it first`)
	case asked == "cpu" || n.Schema.CPUOnly || asked == "" && !inputOnGPU:
		return tensor.CPU, nil
	}
	return tensor.GPU, nil
}

func (n *Node) edges() []Edge { return slices.Concat(n.inputs, n.argInputs, n.branch) }

// String names the node as errors do: its operator, and where the user wrote it.
func (n *Node) String() string {
	text := n.Schema.Name
	if n.Name != "" {
		text += fmt.Sprintf(" %q", n.Name)
	}
	if n.Origin != "" {
		text += " (" + n.Origin + ")"
	}
	return text
}
