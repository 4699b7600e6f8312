package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"godali/core/tensor"
)

// Graph is the nodes that a pipeline's outputs need, in the order they were made.
// Nodes that nothing uses are never part of it.
type Graph struct {
	nodes   []*Node
	outputs []Edge
}

// New collects what the outputs and the kept nodes depend on.
func New(outputs []Edge, kept []*Node) (*Graph, error) {
	if len(outputs) == 0 {
		return nil, errors.New("a pipeline needs at least one output")
	}
	if err := checkEdges(outputs); err != nil {
		return nil, fmt.Errorf("the pipeline's outputs: %w", err)
	}
	graph, seen, names := &Graph{outputs: outputs}, map[*Node]bool{}, map[string]*Node{}
	unvisited := slices.Clone(kept)
	for i, output := range outputs {
		if output.condition() != nil {
			return nil, fmt.Errorf("the pipeline's output %d: %w", i, output.confined())
		}
		unvisited = append(unvisited, output.Node)
	}
	for len(unvisited) > 0 {
		node := unvisited[len(unvisited)-1]
		unvisited = unvisited[:len(unvisited)-1]
		if seen[node] {
			continue
		}
		if other := names[node.Name]; other != nil && node.Name != "" {
			return nil, fmt.Errorf("%v and %v have the same name", other, node)
		}
		seen[node], names[node.Name] = true, node
		graph.nodes = append(graph.nodes, node)
		for _, edge := range node.edges() {
			unvisited = append(unvisited, edge.Node)
		}
	}
	slices.SortFunc(graph.nodes, func(a, b *Node) int { return cmp.Compare(a.serial, b.serial) })
	return graph, nil
}

// WantsGPU reports whether any node or output is placed on the GPU.
func (g *Graph) WantsGPU() bool {
	return slices.ContainsFunc(g.nodes, func(n *Node) bool { return n.Device == tensor.GPU }) ||
		slices.ContainsFunc(g.outputs, func(e Edge) bool { return e.Device == tensor.GPU })
}
