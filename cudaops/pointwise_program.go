package cudaops

// #include "pointwise.h"
import "C"

import (
	"errors"
	"math/bits"

	"godali/core/tensor"
)

// ErrTooInvolved says that parts of an expression must be computed first.
var ErrTooInvolved = errors.New("the expression holds too many values at once")

// program is an expression as instructions.
type program struct {
	instructions []C.godali_instruction
	operands     []*Operand
	wide         bool

	uses      map[*Expr]int // that are still to come
	saved     map[*Expr]int
	taken     uint // a bit for each temporary
	overflows bool
}

func compile(root *Expr) (*program, error) {
	p := &program{uses: map[*Expr]int{}, saved: map[*Expr]int{}}
	if loaded := root.plain(); loaded.instruction.op != C.GODALI_OP_LOAD || loaded.Type != root.Type {
		root = root.encoded()
	}
	p.count(root)
	p.emit(root)
	if p.overflows {
		return nil, ErrTooInvolved
	}
	return p, nil
}

// plain skips the nodes that only relabel.
func (e *Expr) plain() *Expr {
	for e.instruction == nil {
		e = e.args[0]
	}
	return e
}

func (p *program) count(e *Expr) {
	p.wide = p.wide || e.Type.Size() == 8 || e.Type == tensor.Uint32
	if p.uses[e]++; p.uses[e] == 1 {
		for _, arg := range e.args {
			p.count(arg)
		}
	}
}

func (p *program) add(op C.uint8_t, temporary int) {
	p.instructions = append(p.instructions, C.godali_instruction{op: op, index: C.uint32_t(temporary)})
}

// save puts register a in a free temporary.
func (p *program) save() int {
	temporary := bits.TrailingZeros(^p.taken)
	p.taken |= 1 << temporary
	p.overflows = p.overflows || temporary >= C.GODALI_POINTWISE_TEMPORARIES
	p.add(C.GODALI_OP_SAVE, temporary)
	return temporary
}

// spend adds the last instruction that reads a temporary.
func (p *program) spend(op C.uint8_t, temporary int) {
	p.add(op, temporary)
	p.taken &^= 1 << temporary
}

// emit leaves the value in register a.
func (p *program) emit(e *Expr) {
	p.uses[e]--
	if temporary, ok := p.saved[e]; ok && p.uses[e] == 0 {
		p.spend(C.GODALI_OP_RECALL, temporary)
		return
	} else if ok {
		p.add(C.GODALI_OP_RECALL, temporary)
		return
	}
	switch len(e.args) {
	case 0:
		p.apply(e)
		return // reading again costs no more than a temporary
	case 1:
		p.emit(e.args[0])
		p.apply(e)
	case 2:
		p.emitPair(e.args[0], e.args[1])
		p.apply(e)
	default:
		p.emit(e.args[0])
		condition := p.save()
		p.emitPair(e.args[1], e.args[2])
		p.spend(C.GODALI_OP_SELECT, condition)
	}
	if p.uses[e] > 0 {
		p.saved[e] = p.save()
	}
}

func (p *program) apply(e *Expr) {
	if e.instruction == nil || e.instruction.op == C.GODALI_OP_EXTEND && e.instruction.size == 4 && !p.wide {
		return
	}
	instruction := *e.instruction
	if e.operand != nil {
		instruction.index, p.operands = C.uint32_t(len(p.operands)), append(p.operands, e.operand)
	}
	p.instructions = append(p.instructions, instruction)
}

// emitPair leaves one value in b and the other in a. The taller goes first, to spare temporaries.
func (p *program) emitPair(left, right *Expr) {
	swapped := !p.pushes(right) && (p.pushes(left) || right.height > left.height)
	if swapped {
		left, right = right, left
	}
	if p.emit(left); p.pushes(right) {
		p.emit(right)
	} else {
		temporary := p.save()
		p.emit(right)
		p.spend(C.GODALI_OP_RECALL_UNDER, temporary)
	}
	if swapped {
		p.add(C.GODALI_OP_SWAP, 0)
	}
}

// pushes reports whether emitting the value leaves in b what was in a.
func (p *program) pushes(e *Expr) bool {
	for {
		if _, ok := p.saved[e]; ok || len(e.args) != 1 {
			return ok || len(e.args) == 0
		}
		e = e.args[0]
	}
}
