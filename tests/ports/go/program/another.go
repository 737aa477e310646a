package main

func dot(a, b Row) float32 { panic("this is another program") }

func main() {}
