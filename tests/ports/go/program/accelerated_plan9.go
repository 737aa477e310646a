package main

func dot(a, b Row) float32
