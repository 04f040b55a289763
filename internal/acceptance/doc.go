// Package acceptance holds the tests that put ompiconf before its real consumers, and the benchmarks.
// The slow ones run only with the folder that .ci/install fills; see docs/development.md.
package acceptance
