package graph

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"godali/core/tensor"
)

// Explain lists the plan: a line for each step or fused chain, under the segment that runs it.
func (p *Plan) Explain() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "segment 1")
	segment, queued := 1, map[*Step]bool{}
	for _, step := range p.Steps {
		for _, use := range step.uses() {
			if queued[use.Step] && use.Device == tensor.CPU && !use.ShapeOnly {
				segment, queued = segment+1, map[*Step]bool{}
				fmt.Fprintf(table, "segment %d, once the GPU has computed %v\n", segment, use)
			}
		}
		queued[step] = step.Device == tensor.GPU
		if !step.Joined {
			fmt.Fprintf(table, "  %%%d\t%v\t%s\n", step.Index, step.Device, step.describe())
		}
	}
	var outputs []string
	for _, output := range p.Outputs {
		outputs = append(outputs, fmt.Sprintf("%v (%v)", output, output.Device))
	}
	fmt.Fprintf(table, "outputs: %s\n", strings.Join(outputs, ", "))
	table.Flush()
	return text.String()
}

// describe writes the step as a call, after the steps that are fused into it.
func (s *Step) describe() string {
	calls := strings.Join(s.appendCalls(nil, map[*Step]bool{}), " + ")
	if s.Branch != nil {
		return fmt.Sprintf("%s if %v", calls, s.Branch)
	}
	return calls
}

func (s *Step) appendCalls(calls []string, listed map[*Step]bool) []string {
	listed[s] = true
	var operands []string
	for _, input := range s.Inputs {
		if input.Index != 0 || !input.Step.Joined {
			operands = append(operands, input.String())
		} else if !listed[input.Step] {
			calls = input.Step.appendCalls(calls, listed)
		}
	}
	for i, name := range s.ArgNames {
		operands = append(operands, name+"="+s.ArgInputs[i].String())
	}
	return append(calls, fmt.Sprintf("%s(%s)", s.Node.Schema.Name, strings.Join(operands, ", ")))
}

func (u Use) String() string {
	if u.Step.Node.Outputs == 1 {
		return fmt.Sprintf("%%%d", u.Step.Index)
	}
	return fmt.Sprintf("%%%d.%d", u.Step.Index, u.Index)
}
