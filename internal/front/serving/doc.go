// Package serving answers HTTP requests for predictions: on its own for one model file, as
// 'gaggle serve' does, and within the coordinator for a job's model. docs/serve.md has the calls.
package serving
