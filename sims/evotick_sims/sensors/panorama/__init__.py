"""The panoramic camera: a grid of stored views of the room, with obstacles drawn over them."""
