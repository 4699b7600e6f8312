package graph

import (
	"fmt"
	"maps"

	"godali/core/internal/op"
)

// CallSignature is what a checkpoint knows of a node. Devices, seeds, shards and where a dataset
// lies are no part of it, as they may change when a run is resumed.
type CallSignature struct {
	Operator string            `json:"operator"`
	Inputs   []string          `json:"inputs,omitempty"`
	Args     map[string]string `json:"args,omitempty"`
}

// Signature describes the graph as the user wrote it, before any pass.
type Signature struct {
	Calls   []CallSignature `json:"calls"`
	Outputs []string        `json:"outputs"`
}

// Signature returns the graph's signature.
func (g *Graph) Signature() Signature {
	var signature Signature
	numbers := map[*Node]int{}
	name := func(edge Edge) string { return fmt.Sprintf("%%%d.%d", numbers[edge.Node], edge.Index) }
	for number, node := range g.nodes {
		numbers[node] = number
		call := CallSignature{Operator: node.Schema.Name, Args: node.Args.Signature()}
		reads := node.Schema.Arg("num_shards") != nil
		maps.DeleteFunc(call.Args, func(name, _ string) bool {
			kind := node.Schema.Arg(name).Type
			return name == op.SeedArg.Name ||
				reads && (name == "num_shards" || name == "shard_id" || kind == op.String || kind == op.Strings)
		})
		for _, edge := range node.inputs {
			call.Inputs = append(call.Inputs, name(edge))
		}
		for i, edge := range node.argInputs {
			call.Args[node.argNames[i]] = name(edge)
		}
		for _, edge := range node.branch {
			call.Args[op.BranchArg] = name(edge)
		}
		signature.Calls = append(signature.Calls, call)
	}
	for _, edge := range g.outputs {
		signature.Outputs = append(signature.Outputs, name(edge))
	}
	return signature
}
