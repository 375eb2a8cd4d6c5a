"""What the chapters need beside the methods: data, one figure style and sliders."""
