// Package fill gives the unknown cells of a row their expected values, given the known ones, under
// probabilistic PCA (Tipping and Bishop, 1999). An unknown cell is a NaN.
package fill

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// Model is a normal distribution of rows: a few axes, and noise. It fills one row at a time.
type Model struct {
	mean, scale []float64
	// axes B is columns x rank. The precision of a standardised row is a multiple of I - B B'.
	axes linalg.Matrix
	// low and high, if not nil, bound what each column is filled with.
	low, high []float64
	origin    []float64 // B' times the standardised row of zeros
	solver    solver
}

// New returns the model of rows that, less the mean and over the scale, have the orthonormal axes with that Shrinkage.
// It overwrites the axes.
func New(mean, scale []float64, axes linalg.Matrix, shrinkage []float64) *Model {
	axes.ScaleColumns(shrinkage)
	m := &Model{mean: mean, scale: scale, axes: axes, origin: make([]float64, axes.Cols)}
	for j := range mean {
		kernel.Axpy(m.origin, -mean[j]/scale[j], axes.Row(j), m.origin)
	}
	return m
}

// Shrinkage returns for each axis the root of the share of its energy that is no noise.
func Shrinkage(energies []float64, noise float64) []float64 {
	factors := make([]float64, len(energies))
	for k, energy := range energies {
		if energy > noise {
			factors[k] = math.Sqrt(1 - max(noise/energy, 1e-9)) // which keeps the precision definite
		}
	}
	return factors
}

// ShrinkageOf is that of an SVD with those values, which leaves the error in a matrix with that many columns.
func ShrinkageOf(singularValues []float64, left float64, columns int) []float64 {
	rank := len(singularValues)
	energies := floats.MulTo(make([]float64, rank), singularValues, singularValues)
	noise := left / float64(columns-rank)
	if rank >= columns || math.IsNaN(left) { // the last axis then stands for the noise
		noise = energies[rank-1]
	}
	// Dependent columns may leave no noise. All axes would then be alike, and a cell that they leave free would get its mean.
	const rounding, leastNoise = 1e-12, 1e-6
	weakest := energies[0]
	for _, energy := range energies {
		if energy > rounding*energies[0] {
			weakest = min(weakest, energy)
		}
	}
	return Shrinkage(energies, max(noise, leastNoise*weakest))
}

// Row replaces the NaNs among the stored cells of a row. The cells that it does not store are known zeros.
func (m *Model) Row(columns []int32, values []float64) {
	s := &m.solver
	s.unknown = s.unknown[:0]
	for p, v := range values {
		if math.IsNaN(v) {
			s.unknown = append(s.unknown, columns[p])
		}
	}
	if len(s.unknown) == 0 {
		return
	}
	m.project(columns, values)
	filled := s.solve(m.axes)
	for p, j := range columns {
		if math.IsNaN(values[p]) {
			values[p], filled = m.mean[j]+m.scale[j]*filled[0], filled[1:]
			if m.low != nil {
				values[p] = min(m.high[j], max(m.low[j], values[p]))
			}
		}
	}
}

// project sets the solver's code to that of the row with its unknown cells at their means.
func (m *Model) project(columns []int32, values []float64) {
	m.solver.code = append(m.solver.code[:0], m.origin...)
	code, sparse := m.solver.code, len(columns) < len(m.mean)
	if !sparse {
		clear(code)
	}
	for p, j := range columns {
		v := values[p]
		if math.IsNaN(v) {
			v = m.mean[j]
		}
		if !sparse {
			v -= m.mean[j]
		}
		kernel.Axpy(code, v/m.scale[j], m.axes.Row(int(j)), code)
	}
}

// solver finds the unknown cells x of one standardised row from (I - U U') x = U code, where U is their rows
// of the axes and code that of the known cells.
type solver struct {
	unknown []int32
	code    []float64
	room    []float64
}

// solve uses conjugate gradients, which end within a step for each unknown cell or each axis. It overwrites the code.
func (s *solver) solve(axes linalg.Matrix) []float64 {
	n := len(s.unknown)
	s.room = append(s.room[:0], make([]float64, 4*n)...)
	x, residual, direction, image := s.room[:n], s.room[n:2*n], s.room[2*n:3*n], s.room[3*n:]
	for p, j := range s.unknown {
		residual[p] = kernel.Dot(axes.Row(int(j)), s.code)
	}
	copy(direction, residual)
	squares := kernel.Dot(residual, residual)
	goal := 1e-16 * squares
	for step := 0; step < 2*min(n, axes.Cols+1) && squares > goal; step++ {
		clear(s.code)
		for p, j := range s.unknown {
			kernel.Axpy(s.code, direction[p], axes.Row(int(j)), s.code)
		}
		for p, j := range s.unknown {
			image[p] = direction[p] - kernel.Dot(axes.Row(int(j)), s.code)
		}
		length := squares / kernel.Dot(direction, image)
		kernel.Axpy(x, length, direction, x)
		kernel.Axpy(residual, -length, image, residual)
		before := squares
		squares = kernel.Dot(residual, residual)
		kernel.Axpy(direction, squares/before, direction, residual)
	}
	return x
}
