package graph

import (
	"fmt"

	"godali/core/internal/op"
)

// Deeper conditions are refused, as every node checks its way up to the whole batch.
const maxDepth = 256

// condition is what the samples of a branch have in common. Nil stands for the whole batch.
type condition struct {
	outer *condition
	// decider is a node that splits or merges by the predicate.
	decider *Node
	// side is 0 where the predicate holds, and 1 elsewhere.
	side  int
	depth int
}

func (c *condition) level() int {
	if c == nil {
		return 0
	}
	return c.depth
}

func (c *condition) predicate() Edge {
	edge := c.decider.argInputs[0]
	return Edge{Node: edge.Node, Index: edge.Index}
}

// within reports whether all samples that meet c also meet other.
func (c *condition) within(other *condition) bool {
	for c.level() > other.level() {
		c = c.outer
	}
	for c != other && c.level() == other.level() && c.side == other.side && c.predicate() == other.predicate() {
		c, other = c.outer, other.outer
	}
	return c == other
}

func (e Edge) condition() *condition {
	if _, splits := e.Node.Operator.(op.Splitter); splits {
		return e.Node.sides[e.Index]
	}
	return e.Node.condition
}

// inputCondition says which samples the node takes of its i-th edge.
func (n *Node) inputCondition(i int) *condition {
	if _, merges := n.Operator.(op.Merger); merges && i < len(n.inputs) {
		return n.sides[i]
	}
	return n.condition
}

// place finds the node's branch: the one that was asked for, or else the innermost of its edges'.
func (n *Node) place() error {
	// Data enters for all samples, so that a branch never changes what a sample is.
	if n.Schema.Arg(op.SamplerArg) != nil || len(n.inputs)+len(n.argInputs) == 0 && !n.Schema.Random() {
		n.branch = nil
	}
	_, splits := n.Operator.(op.Splitter)
	_, merges := n.Operator.(op.Merger)
	edges := n.edges()
	deciding := edges
	if len(n.branch) > 0 {
		deciding = n.branch
	} else if merges {
		deciding = n.argInputs
	}
	for _, edge := range deciding {
		if edge.condition().level() > n.condition.level() {
			n.condition = edge.condition()
		}
	}
	if splits || merges {
		if len(n.argInputs) == 0 {
			return op.BadArg(op.PredicateArg.Name, "must be the output of an operator")
		}
		if n.condition.level() == maxDepth {
			return fmt.Errorf("conditions are nested more than %d deep", maxDepth)
		}
		for side := range n.sides {
			n.sides[side] = &condition{n.condition, n, side, n.condition.level() + 1}
		}
	}
	for i, edge := range edges {
		if !n.inputCondition(i).within(edge.condition()) {
			return edge.confined()
		}
	}
	return nil
}

func (e Edge) confined() error {
	return fmt.Errorf("the result of %v exists only in a branch of %v: assign it to a variable in both branches",
		e.Node, e.condition().decider)
}

// Branch is the samples for which a predicate has one truth value. Nil stands for the whole batch.
type Branch struct {
	// Index is the branch's place in Plan.Branches.
	Index int
	Outer *Branch
	// Decider is a step that splits or merges by the predicate.
	Decider *Step
	Holds   bool
}

// Predicate is the value that decides, on the host and for the samples of the outer branch.
func (b *Branch) Predicate() Use { return b.Decider.ArgInputs[0] }

type branchKey struct {
	outer     *Branch
	predicate Edge
	side      int
}

// branches gives equal conditions one Branch.
type branches struct {
	plan  *Plan
	steps map[*Node]*Step
	known map[branchKey]*Branch
}

func (b branches) of(c *condition) *Branch {
	if c == nil {
		return nil
	}
	key := branchKey{b.of(c.outer), c.predicate(), c.side}
	if b.known[key] == nil {
		b.known[key] = &Branch{len(b.plan.Branches), key.outer, b.steps[c.decider], c.side == 0}
		b.plan.Branches = append(b.plan.Branches, b.known[key])
	}
	return b.known[key]
}

func (b *Branch) String() string {
	text := b.Predicate().String()
	if !b.Holds {
		text = "not " + text
	}
	if b.Outer != nil {
		text = b.Outer.String() + " and " + text
	}
	return text
}
