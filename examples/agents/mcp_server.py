"""An MCP server that knows nothing of Fourfold: fourfold-client mcp -- python mcp_server.py"""

import shop
from mcp.server import MCPServer

server = MCPServer("shop")
server.add_tool(shop.get_order)
server.add_tool(shop.send_email)
server.add_tool(shop.cancel_order)

if __name__ == "__main__":
    server.run()
