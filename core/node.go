package core

import (
	"godali/core/internal/graph"
	"godali/core/tensor"
)

// Node is one call of an operator. It never changes, and may be part of several pipelines.
type Node struct{ node *graph.Node }

// Output is a result of a node, wanted on a device. Setting Device moves the data.
type Output struct {
	Node   *Node
	Index  int
	Device tensor.Device
}

// Call describes a call of an operator.
type Call struct {
	// Operator is the name under Python's fn, such as "decoders.image".
	Operator string
	// Device is "cpu", "gpu" or "mixed", which means the same as "gpu". If it is empty, the operator
	// follows its inputs.
	Device string
	// Name identifies a reader or an external source within its pipeline.
	Name string
	// Origin is the file and line of the call, for errors that show only later.
	Origin string
	Inputs []Output
	// Args holds booleans, numbers, strings and slices of them, or an Output for a per-sample value.
	Args map[string]any
}

// NewNode checks a call. Its errors name the operator and the argument.
func NewNode(call Call) (*Node, error) {
	checked := graph.Call{Operator: call.Operator, Device: call.Device, Name: call.Name, Origin: call.Origin,
		Inputs: edges(call.Inputs), Constants: map[string]any{}, PerSample: map[string]graph.Edge{}}
	for name, value := range call.Args {
		if output, ok := value.(Output); ok {
			checked.PerSample[name] = output.edge()
		} else if value != nil {
			checked.Constants[name] = value
		}
	}
	node, err := graph.NewNode(checked)
	if err != nil {
		return nil, err
	}
	return &Node{node}, nil
}

// Outputs returns the node's results, on its own device.
func (n *Node) Outputs() []Output {
	outputs := make([]Output, n.node.Outputs)
	for i := range outputs {
		outputs[i] = Output{n, i, n.node.Device}
	}
	return outputs
}

func (o Output) edge() graph.Edge {
	if o.Node == nil || o.Device > tensor.GPU {
		return graph.Edge{}
	}
	return graph.Edge{Node: o.Node.node, Index: o.Index, Device: o.Device}
}

func edges(outputs []Output) []graph.Edge {
	var all []graph.Edge
	for _, output := range outputs {
		all = append(all, output.edge())
	}
	return all
}
