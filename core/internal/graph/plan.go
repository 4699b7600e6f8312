package graph

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
	"godali/core/internal/rng"
	"godali/core/tensor"
)

// Plan is a compiled graph.
type Plan struct {
	Steps     []*Step
	Outputs   []Use
	Divisions []*Division
}

// Step is a node of one pipeline.
type Step struct {
	Node *Node
	// Index is the step's place in Plan.Steps.
	Index    int
	Device   tensor.Device
	Operator op.Operator
	Key      rng.Key
	// Branch says which samples the step runs on.
	Branch *Branch
	Inputs []Use
	// ArgInputs supplies the per-sample arguments ArgNames.
	ArgInputs []Use
	ArgNames  []string
	// Joined says that the first output is left pending for its consumers.
	Joined bool
	// FeedsGPU says that the step's host results will be uploaded.
	FeedsGPU bool
}

// Use is a step's output as a consumer wants it.
type Use struct {
	Step      *Step
	Index     int
	Device    tensor.Device
	ShapeOnly bool
	// Branch says which samples are wanted: the step's own, or some of them.
	Branch *Branch
}

// Options is what compiling needs to know of the pipeline.
type Options struct {
	BatchSize int
	Seed      int64
	// CPUOnly places everything on the CPU.
	CPUOnly bool
	// Optimize turns the passes on. They change no result.
	Optimize bool
	// Started has the operators that another plan has started, and lends to this one.
	Started map[*Node]op.Operator
}

// Compile starts the graph's operators and runs the passes.
func (g *Graph) Compile(options Options) (*Plan, error) {
	plan, steps, randomRank := &Plan{}, map[*Node]*Step{}, uint64(0)
	branches := branches{plan, steps, map[divisionKey]*Division{}}
	use := func(edge Edge, on tensor.Device, wanted *condition) Use {
		if options.CPUOnly {
			on = tensor.CPU
		}
		return Use{Step: steps[edge.Node], Index: edge.Index, Device: on, Branch: branches.of(wanted)}
	}
	for _, node := range g.nodes {
		step := &Step{Node: node, Operator: node.Operator, ArgNames: node.argNames, Branch: branches.of(node.condition)}
		steps[node], plan.Steps = step, append(plan.Steps, step)
		if !options.CPUOnly {
			step.Device = node.Device
		}
		for i, edge := range node.inputs {
			input, place := use(edge, step.Device, node.inputCondition(i)), node.Args.Place(i)
			if input.ShapeOnly = place == op.ShapeOnly; place != op.WithOperator {
				input.Device = tensor.CPU
			}
			step.Inputs = append(step.Inputs, input)
		}
		for _, edge := range node.argInputs {
			step.ArgInputs = append(step.ArgInputs, use(edge, tensor.CPU, node.condition))
		}
		if node.Schema.Random() {
			step.Key = rng.Key(options.Seed).Derive(randomRank)
			if seed := node.Args.Int(op.SeedArg.Name); seed >= 0 {
				step.Key = rng.Key(seed)
			}
			randomRank++
		}
		if started := options.Started[node]; started != nil {
			step.Operator = started
		} else if err := step.start(options.BatchSize); err != nil {
			return nil, fmt.Errorf("%v: %w", node, err)
		}
	}
	for _, edge := range g.outputs {
		plan.Outputs = append(plan.Outputs, use(edge, edge.Device, nil))
	}
	if options.Optimize {
		plan.mergeRepeated()
		plan.joinPending()
		plan.joinFormulas()
	}
	plan.markUploads()
	for i, step := range plan.Steps {
		step.Index = i
	}
	return plan, nil
}

func (s *Step) start(batchSize int) (err error) {
	if starter, ok := s.Operator.(op.Starter); ok {
		s.Operator, err = starter.Start(op.Env{BatchSize: batchSize, Key: s.Key})
	}
	return err
}

func (s *Step) uses() []Use { return slices.Concat(s.Inputs, s.ArgInputs) }

// markUploads finds the steps whose host results are best made in pinned memory.
func (p *Plan) markUploads() {
	for _, step := range p.Steps {
		for _, input := range step.Inputs {
			input.Step.FeedsGPU = input.Step.FeedsGPU || step.Device == tensor.GPU && !input.ShapeOnly
		}
	}
	for _, output := range p.Outputs {
		output.Step.FeedsGPU = output.Step.FeedsGPU || output.Device == tensor.GPU
	}
}
