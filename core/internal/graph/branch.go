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
	fork    op.Fork
	side    int
	depth   int
}

func (c *condition) level() int {
	if c == nil {
		return 0
	}
	return c.depth
}

// question is equal for the conditions that divide samples alike.
type question struct {
	predicate Edge
	fork      op.Fork
}

func (c *condition) question() question {
	edge := c.decider.argInputs[0]
	return question{Edge{Node: edge.Node, Index: edge.Index}, c.fork}
}

// within reports whether all samples that meet c also meet other.
func (c *condition) within(other *condition) bool {
	for c.level() > other.level() {
		c = c.outer
	}
	for c != other && c.level() == other.level() && c.side == other.side && c.question() == other.question() {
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
	splitter, splits := n.Operator.(op.Splitter)
	merger, merges := n.Operator.(op.Merger)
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
	var err error
	if splits {
		err = n.divide(splitter.Splits())
	} else if merges {
		err = n.divide(merger.Merges())
	}
	if err != nil {
		return err
	}
	for i, edge := range edges {
		if !n.inputCondition(i).within(edge.condition()) {
			return edge.confined()
		}
	}
	return nil
}

func (n *Node) divide(fork op.Fork) error {
	if len(n.argInputs) == 0 {
		return op.BadArg(op.PredicateArg.Name, "must be the output of an operator")
	}
	if n.condition.level() == maxDepth {
		return fmt.Errorf("conditions are nested more than %d deep", maxDepth)
	}
	for side := range fork.Sides() {
		n.sides = append(n.sides, &condition{n.condition, n, fork, side, n.condition.level() + 1})
	}
	return nil
}

func (e Edge) confined() error {
	return fmt.Errorf("the result of %v exists only in a branch of %v: assign it to a variable in both branches",
		e.Node, e.condition().decider)
}

// Branch is the samples on one side of a Division. Nil stands for the whole batch.
type Branch struct {
	*Division
	Side int
}

// Division deals the samples of an outer branch to inner ones.
type Division struct {
	op.Fork
	// Index is the division's place in Plan.Divisions.
	Index   int
	Outer   *Branch
	decider *Step
	sides   []Branch
}

// Predicate is the value that decides, on the host and for the samples of the outer branch.
func (d *Division) Predicate() Use { return d.decider.ArgInputs[0] }

type divisionKey struct {
	outer *Branch
	question
}

// branches gives equal conditions one Branch.
type branches struct {
	plan  *Plan
	steps map[*Node]*Step
	known map[divisionKey]*Division
}

func (b branches) of(c *condition) *Branch {
	if c == nil {
		return nil
	}
	key := divisionKey{b.of(c.outer), c.question()}
	if b.known[key] == nil {
		division := &Division{Fork: c.fork, Index: len(b.plan.Divisions), Outer: key.outer, decider: b.steps[c.decider]}
		for side := range c.fork.Sides() {
			division.sides = append(division.sides, Branch{division, side})
		}
		b.known[key], b.plan.Divisions = division, append(b.plan.Divisions, division)
	}
	return &b.known[key].sides[c.side]
}

func (b *Branch) String() string {
	text := b.Predicate().String()
	if b.Fork > 0 {
		text = fmt.Sprintf("%s == %d", text, b.Side)
	} else if b.Side == 1 {
		text = "not " + text
	}
	if b.Outer != nil {
		text = b.Outer.String() + " and " + text
	}
	return text
}
