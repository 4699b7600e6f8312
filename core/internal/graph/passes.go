package graph

import (
	"fmt"
	"slices"

	"godali/core/internal/op"
)

// mergeRepeated keeps one of each set of steps that must give the same result.
func (p *Plan) mergeRepeated() {
	first, replacement := map[string]*Step{}, map[*Step]*Step{}
	redirect := func(uses []Use) {
		for i := range uses {
			if step := replacement[uses[i].Step]; step != nil {
				uses[i].Step = step
			}
		}
	}
	p.Steps = slices.DeleteFunc(p.Steps, func(step *Step) bool {
		redirect(step.Inputs)
		redirect(step.ArgInputs)
		if !step.pure() {
			return false
		}
		signature := step.signature()
		if twin := first[signature]; twin != nil {
			replacement[step] = twin
			return true
		}
		first[signature] = step
		return false
	})
	redirect(p.Outputs)
}

// pure reports whether the step's result follows from its inputs and arguments alone.
func (s *Step) pure() bool {
	_, reads := s.Operator.(op.Reader)
	_, fed := s.Operator.(op.Fed)
	return !reads && !fed && !s.Node.Schema.Random()
}

func (s *Step) signature() string {
	text := fmt.Sprintf("%s %v %p %q %s", s.Node.Schema.Name, s.Device, s.Branch, s.ArgNames, s.Node.Args.Fingerprint())
	for _, use := range s.uses() {
		text += fmt.Sprintf(" %p.%d %p", use.Step, use.Index, use.Branch)
	}
	return text
}

func (s *Step) runsBeside(other *Step) bool {
	return s.Device == other.Device && s.Branch == other.Branch
}

// joinPending fuses each op.Deferrer with its consumer, if that is its only one and an op.Puller.
func (p *Plan) joinPending() {
	uses := slices.Clone(p.Outputs)
	for _, step := range p.Steps {
		uses = append(uses, step.uses()...)
	}
	consumers := map[*Step]int{}
	for _, use := range uses {
		if use.Index == 0 {
			consumers[use.Step]++
		}
	}
	for _, step := range p.Steps {
		if _, pulls := step.Operator.(op.Puller); !pulls || len(step.Inputs) == 0 {
			continue
		}
		input := step.Inputs[0]
		if _, defers := input.Step.Operator.(op.Deferrer); defers && input.Index == 0 {
			input.Step.Joined = consumers[input.Step] == 1 && input.Step.runsBeside(step)
		}
	}
}

// joinFormulas fuses each op.Formulator whose consumers are op.FormulaReaders that end in one kernel.
func (p *Plan) joinFormulas() {
	// kernelOf is the step that computes a step's consumers, or the step itself if no one step can.
	kernelOf := map[*Step]*Step{}
	claim := func(use Use, kernel *Step) {
		if use.Index != 0 {
			return
		}
		if other := kernelOf[use.Step]; kernel == nil || other != nil && other != kernel {
			kernel = use.Step
		}
		kernelOf[use.Step] = kernel
	}
	for _, output := range p.Outputs {
		claim(output, nil)
	}
	for _, step := range slices.Backward(p.Steps) {
		kernel := step
		if _, formulates := step.Operator.(op.Formulator); formulates && kernelOf[step] != nil {
			kernel = kernelOf[step]
			step.Joined = kernel != step
		}
		_, reads := step.Operator.(op.FormulaReader)
		for i, use := range step.uses() {
			if reads && i < len(step.Inputs) && step.Node.Args.Place(i) == op.WithOperator && use.Step.runsBeside(step) {
				claim(use, kernel)
			} else {
				claim(use, nil)
			}
		}
	}
}
