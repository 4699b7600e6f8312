// Package op is what an operator is made of: its schema, its arguments, and the context it runs in.
package op

import (
	"fmt"
	"maps"
	"slices"

	"godali/core/internal/rng"
)

// Schema declares an operator. Bindings and the reference are generated from it.
type Schema struct {
	// Name is the path under fn, such as "decoders.image".
	Name    string
	Doc     string
	Example string
	Inputs  []Input
	Args    []Arg
	// Outputs names the outputs, unless the operator is an OutputCounter.
	Outputs []string
	// CPUOnly refuses device="gpu" and "mixed".
	CPUOnly bool
	// New checks the arguments when the user writes the call. It does no I/O: see Starter.
	New func(args Args) (Operator, error)
}

// Input declares a positional input.
type Input struct {
	Name, Doc string
	Optional  bool
	// Repeated lets the last input be given any number of times.
	Repeated bool
	Place    Place
}

// Place says where an operator wants an input.
type Place uint8

// The executor moves each input to its place.
const (
	WithOperator Place = iota // on the operator's device
	OnHost                    // in host memory, on either device
	ShapeOnly                 // anywhere: the elements are not read
)

// Operator computes a node's outputs for a batch. Several batches run at once, so Run must not
// change the operator, and its result depends on nothing but the context.
// An operator on the GPU may return host batches; the executor uploads them when they are needed.
type Operator interface {
	Run(ctx *Context) ([]*Batch, error)
}

// OutputCounter is an operator whose number of outputs depends on its arguments.
type OutputCounter interface {
	OutputCount() int
}

// Env is what an operator learns when its pipeline is built.
type Env struct {
	BatchSize int
	// Key is the operator's random key.
	Key rng.Key
}

// Starter is an operator with set-up that belongs to one pipeline, such as listing a dataset.
// The pipeline runs the operator that Start returns.
type Starter interface {
	Start(env Env) (Operator, error)
}

// ReaderInfo describes a reader's dataset and shard.
type ReaderInfo struct {
	EpochSize, EpochSizePadded int
	Shards, ShardID            int
	PadLastBatch, StickToShard bool
}

// Reader is a started operator that reads a dataset. The first one of a graph gives the samples
// their identity, from which every random operator draws.
type Reader interface {
	Info() ReaderInfo
}

// SamplerArg is the per-sample argument by which the user chooses a reader's samples.
const SamplerArg = "sampler"

// Fed is a started operator whose data the user supplies. It gets that data as its only input.
type Fed interface {
	// Admit checks a batch, and may set its layout, before it is copied. Calls do not overlap.
	Admit(batch *Batch) error
	// WhenStarved says what a run does when no batch was fed for it.
	WhenStarved() Starved
}

// Starved is the behaviour of a Fed operator that has no data.
type Starved uint8

// The behaviours without data.
const (
	Refuse Starved = iota
	Block
	RepeatLast
)

// SeedArg marks an operator as random.
var SeedArg = Arg{Name: "seed", Type: Int, Default: -1,
	Doc: "The seed of this operator's random numbers. With -1 it follows from the pipeline's seed."}

// Arg returns the declaration of an argument, or nil.
func (s *Schema) Arg(name string) *Arg {
	if i := slices.IndexFunc(s.Args, func(a Arg) bool { return a.Name == name }); i >= 0 {
		return &s.Args[i]
	}
	return nil
}

// Random reports whether the operator draws random numbers.
func (s *Schema) Random() bool { return !s.Arg(SeedArg.Name).Tuning }

var registry = map[string]*Schema{}

// Register adds an operator, from its package's init function.
func Register(schema Schema) {
	if registry[schema.Name] != nil {
		panic(fmt.Sprintf("operator %s is registered twice", schema.Name))
	}
	// DALI takes these two on every operator.
	schema.Args = append(slices.Clip(schema.Args), Arg{Name: "bytes_per_sample_hint", Type: Ints, Tuning: true})
	if schema.Arg(SeedArg.Name) == nil {
		schema.Args = append(schema.Args, Arg{Name: SeedArg.Name, Type: Int, Tuning: true})
	}
	for i := range schema.Args {
		arg := &schema.Args[i]
		if arg.Default == nil {
			continue
		}
		var err error
		if arg.Default, err = arg.coerce(arg.Default); err != nil {
			panic(fmt.Sprintf("operator %s: default of %v", schema.Name, err))
		}
	}
	registry[schema.Name] = &schema
}

// Lookup returns an operator's schema, or nil.
func Lookup(name string) *Schema { return registry[name] }

// Schemas returns all operators, by name.
func Schemas() []*Schema {
	var all []*Schema
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		all = append(all, registry[name])
	}
	return all
}
