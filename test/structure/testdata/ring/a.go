// Package ring has three files in a cycle: by a call, by a method of a generic type, and by a function as a value.
package ring

func a() { b() }
